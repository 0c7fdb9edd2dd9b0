#include "capture/assembly.h"

void assembly_select(struct assembly *assembly, uint64_t time)
{
    if (assembly->time != time)
        assembly->regions.count = assembly->bytes.count = 0;
    assembly->time = time;
}

static struct assembled_region *region_for(struct assembly *assembly, const struct piece *piece)
{
    size_t count = assembly->regions.count, offset = assembly->bytes.count;

    if (!count || assembly->regions.items[count - 1].start != piece->region_start ||
        assembly->regions.items[count - 1].size != piece->region_size) {
        vector_push(&assembly->regions, (struct assembled_region){piece->region_kind, piece->region_start,
                                                                  piece->region_size, offset});
        vector_reserve(&assembly->bytes, offset + piece->region_size);
        memset(assembly->bytes.items + offset, 0, piece->region_size);
        assembly->bytes.count += piece->region_size;
    }
    return &assembly->regions.items[assembly->regions.count - 1];
}

void assembly_add(struct assembly *assembly, const struct piece *piece)
{
    assembly_select(assembly, piece->header.time);
    if (piece->region_size > SAMPLE_STACK_LIMIT || (uint64_t)piece->offset + piece->size > piece->region_size)
        return;
    size_t offset = region_for(assembly, piece)->offset;
    memcpy(assembly->bytes.items + offset + piece->offset, piece->bytes, piece->size);
}

void assembly_free(struct assembly *assembly)
{
    vector_free(&assembly->regions);
    vector_free(&assembly->bytes);
}
