#include "capture/assembly.h"

void assembly_clear(struct assembly *assembly)
{
    assembly->piece_count = assembly->regions.count = assembly->bytes.count = 0;
    assembly->is_incomplete = false;
}

uint8_t *assembly_add_region(struct assembly *assembly, enum region_kind kind, uint64_t start, size_t size)
{
    size_t offset = assembly->bytes.count;

    vector_push(&assembly->regions, (struct assembled_region){kind, start, size, offset});
    vector_reserve(&assembly->bytes, offset + size);
    assembly->bytes.count += size;
    return memset(assembly->bytes.items + offset, 0, size);
}

static void add_piece(struct assembly *assembly, const struct piece *piece)
{
    if (piece->region_size > SAMPLE_STACK_LIMIT || (uint64_t)piece->offset + piece->size > piece->region_size)
        return;

    const struct assembled_region *last =
        assembly->regions.count ? &assembly->regions.items[assembly->regions.count - 1] : NULL;
    uint8_t *bytes =
        last && last->start == piece->region_start && last->size == piece->region_size
            ? assembly->bytes.items + last->offset
            : assembly_add_region(assembly, piece->region_kind, piece->region_start, piece->region_size);
    memcpy(bytes + piece->offset, piece->bytes, piece->size);
    assembly->piece_count++;
}

void assembly_free(struct assembly *assembly)
{
    vector_free(&assembly->regions);
    vector_free(&assembly->bytes);
}

static struct assembly *find_open(const struct assemblies *assemblies, uint64_t snapshot_id)
{
    for (size_t i = assemblies->open.count; i--;)
        if (assemblies->open.items[i].snapshot_id == snapshot_id)
            return &assemblies->open.items[i];
    return NULL;
}

static void take_open(struct assemblies *assemblies, struct assembly *assembly)
{
    assembly_free(&assemblies->taken);
    assemblies->taken = *assembly;
    assemblies->open.count--;
    memmove(assembly, assembly + 1,
            (size_t)(assemblies->open.items + assemblies->open.count - assembly) * sizeof(*assembly));
}

void assemblies_add(struct assemblies *assemblies, const struct piece *piece)
{
    struct assembly *assembly = find_open(assemblies, piece->snapshot_id);

    if (!assembly) {
        if (assemblies->open.count == assemblies->limit)
            take_open(assemblies, assemblies->open.items);
        /* It inherits the memory of the last one. */
        assembly_clear(&assemblies->taken);
        assemblies->taken.snapshot_id = piece->snapshot_id;
        vector_push(&assemblies->open, assemblies->taken);
        assemblies->taken = (struct assembly){0};
        assembly = &assemblies->open.items[assemblies->open.count - 1];
    }
    add_piece(assembly, piece);
}

const struct assembly *assemblies_take(struct assemblies *assemblies, const struct sample *sample)
{
    struct assembly *assembly = find_open(assemblies, sample->snapshot_id);
    size_t piece_count = assembly ? assembly->piece_count : 0;

    if (assembly)
        take_open(assemblies, assembly);
    if (!assembly || piece_count != sample->piece_count)
        assembly_clear(&assemblies->taken);
    assemblies->taken.is_incomplete = piece_count != sample->piece_count;
    return &assemblies->taken;
}

void assemblies_free(struct assemblies *assemblies)
{
    vector_for_each (assembly, &assemblies->open)
        assembly_free(assembly);
    vector_free(&assemblies->open);
    assembly_free(&assemblies->taken);
}
