#include "tests/tools/hidden_records.h"

#include "base/map.h"

/* In JDK 8 a set is a count, a capacity and a pointer to pointers to maps, which begin with their pc. Later
 * it is a count and a size, followed by a pc and an offset for each map. */
static void read_safepoints(const struct vm *vm, const struct blob *nmethod, struct map *safepoints)
{
    uint64_t set = field_read(vm->memory, nmethod->start, vm->layout.blob_oop_maps);
    uint64_t count = field_read(vm->memory, set, vm->layout.oop_map_count);
    bool has_pointers = vm->layout.jdk == 8;
    struct cursor maps = vm_copy(vm, has_pointers ? memory_read_word(vm->memory, set + 8) : set + 8, 8 * count);

    for (uint64_t i = 0; i < count; i++) {
        uint64_t word = cursor_take(&maps, 8);
        map_put(safepoints, has_pointers ? memory_read_integer(vm->memory, word, 4) : (uint32_t)word, safepoints);
    }
    vm_release(&maps);
}

/* Callers come before their callees, and still do afterwards. */
static void drop_unused_scopes(struct scopes *scopes)
{
    uint32_t *renumbered = alloc_zeroed(scopes->scope_count, sizeof(*renumbered)), kept = 0;

    for (uint32_t i = 0; i < scopes->record_count; i++)
        for (uint32_t scope = scopes->records[i].scope; scope != NO_SCOPE; scope = scopes->scopes[scope].caller)
            renumbered[scope] = 1;
    for (uint32_t i = 0; i < scopes->scope_count; i++) {
        struct scope scope = scopes->scopes[i];
        if (!renumbered[i])
            continue;
        scope.caller = scope.caller == NO_SCOPE ? NO_SCOPE : renumbered[scope.caller];
        scopes->scopes[renumbered[i] = kept++] = scope;
    }
    for (uint32_t i = 0; i < scopes->record_count; i++)
        scopes->records[i].scope = renumbered[scopes->records[i].scope];
    scopes->scope_count = kept;
    free(renumbered);
}

void hide_records(const struct vm *vm, struct blob *nmethod)
{
    struct scopes *scopes = &nmethod->scopes;
    struct map safepoints = {0};
    uint32_t kept = 0;

    read_safepoints(vm, nmethod, &safepoints);
    for (uint32_t i = 0; i < scopes->record_count; i++)
        if (map_get(&safepoints, scopes->records[i].offset))
            scopes->records[kept++] = scopes->records[i];
    scopes->record_count = kept;
    drop_unused_scopes(scopes);
    nmethod->is_precise = false;
    map_clear(&safepoints, NULL);
}
