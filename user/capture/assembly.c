#include "capture/assembly.h"

void assembly_select(struct assembly *assembly, uint64_t time)
{
    if (assembly->time != time || !time)
        assembly->regions.count = assembly->bytes.count = 0;
    assembly->time = time;
}

uint8_t *assembly_add_region(struct assembly *assembly, enum region_kind kind, uint64_t start, size_t size)
{
    size_t offset = assembly->bytes.count;

    vector_push(&assembly->regions, (struct assembled_region){kind, start, size, offset});
    vector_reserve(&assembly->bytes, offset + size);
    assembly->bytes.count += size;
    return memset(assembly->bytes.items + offset, 0, size);
}

void assembly_add(struct assembly *assembly, const struct piece *piece)
{
    assembly_select(assembly, piece->header.time);
    if (piece->region_size > SAMPLE_STACK_LIMIT || (uint64_t)piece->offset + piece->size > piece->region_size)
        return;

    const struct assembled_region *last =
        assembly->regions.count ? &assembly->regions.items[assembly->regions.count - 1] : NULL;
    uint8_t *bytes =
        last && last->start == piece->region_start && last->size == piece->region_size
            ? assembly->bytes.items + last->offset
            : assembly_add_region(assembly, piece->region_kind, piece->region_start, piece->region_size);
    memcpy(bytes + piece->offset, piece->bytes, piece->size);
}

void assembly_free(struct assembly *assembly)
{
    vector_free(&assembly->regions);
    vector_free(&assembly->bytes);
}
