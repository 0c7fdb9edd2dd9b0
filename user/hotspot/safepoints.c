#include "hotspot/safepoints.h"

enum { ENTRY_SIZE = 8 };

/* An entry for each map follows the set and holds its pc. In JDK 8 it lies elsewhere and points at the
 * map. */
static bool read_pcs(const struct vm *vm, const struct scopes *scopes, uint32_t *pcs)
{
    const struct layout *layout = &vm->layout;
    bool has_pointers = !layout->oop_map_set_size;
    size_t count = scopes->oop_map_count;
    struct cursor entries =
        vm_copy(vm,
                has_pointers ? field_read(vm->memory, scopes->oop_maps, layout->oop_map_pointers)
                             : scopes->oop_maps + layout->oop_map_set_size,
                count * ENTRY_SIZE);
    struct span *spans = alloc_resize(NULL, has_pointers ? count : 0, sizeof(*spans));

    for (size_t i = 0; i < count; i++) {
        if (has_pointers)
            spans[i] = (struct span){cursor_take(&entries, ENTRY_SIZE) + layout->oop_map_pc.offset, &pcs[i],
                                     sizeof(*pcs), false};
        else
            pcs[i] =
                (uint32_t)cursor_take_at(&entries, i * ENTRY_SIZE + layout->oop_map_pc.offset, sizeof(*pcs));
    }
    bool is_read = layout->oop_map_pc.size && !entries.overran &&
                   (!has_pointers || vm->memory->read(vm->memory, spans, count));
    free(spans);
    vm_release(&entries);
    return is_read;
}

const struct scopes *safepoints_of(const struct vm *vm, struct blob *nmethod)
{
    const struct scopes *all = &nmethod->scopes;
    struct scopes *safepoints = &nmethod->safepoints;

    if (!nmethod->is_precise)
        return all;
    if (safepoints->records)
        return safepoints;

    /* There are fewer maps than records, which bounds their number. */
    uint32_t *pcs = alloc_zeroed(all->oop_map_count + 1, sizeof(*pcs));
    bool *has_map = alloc_zeroed(all->record_count, sizeof(*has_map));
    bool is_read = !all->oop_map_count || read_pcs(vm, all, pcs);
    for (size_t i = 0; is_read && i < all->oop_map_count; i++) {
        uint32_t index = scopes_search(all, pcs[i]);
        if (index < all->record_count && all->records[index].offset == pcs[i])
            has_map[index] = true;
    }
    *safepoints = *all;
    safepoints->records =
        alloc_resize(NULL, (is_read ? all->oop_map_count : all->record_count) + 1, sizeof(*all->records));
    safepoints->record_count = 0;
    for (uint32_t i = 0; i < all->record_count; i++)
        if (has_map[i] || !is_read)
            safepoints->records[safepoints->record_count++] = all->records[i];
    free(has_map);
    free(pcs);
    return safepoints;
}
