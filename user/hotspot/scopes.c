#include "hotspot/scopes.h"

enum { MAX_SECTION_SIZE = 16 << 20, MAX_METHODS = 1 << 16, MAX_INLINING_DEPTH = 1024 };

struct decoder {
    const struct layout *layout;
    struct cursor data;
    uint32_t *index_at; /* by offset in `data`, plus one */
    VECTOR(struct scope) scopes;
    uint32_t method_count;
};

static uint32_t hash_call(const struct scope *caller, uint32_t method)
{
    uint64_t key = (uint64_t)caller->call << 32 | (uint32_t)caller->bci << 16 | (method & 0xffff);
    return (uint32_t)((key ^ key >> 29) * 0x9e3779b97f4a7c15U >> 32) | 1;
}

/* A scope opens with its caller's offset, its method's index and its bci, the last two counted from 1.
 * Callers are written first, so offsets fall along a chain. */
static uint32_t decode_scope(struct decoder *decoder, uint32_t offset, unsigned depth)
{
    if (offset >= decoder->data.size || depth > MAX_INLINING_DEPTH)
        return decoder->data.overran = true, NO_SCOPE;
    if (decoder->index_at[offset])
        return decoder->index_at[offset] - 1;

    decoder->data.at = offset;
    uint32_t caller = layout_take_number(decoder->layout, &decoder->data);
    uint32_t method = layout_take_number(decoder->layout, &decoder->data);
    uint32_t bci = layout_take_number(decoder->layout, &decoder->data);
    if (caller >= offset || !method || method > MAX_METHODS)
        return decoder->data.overran = true, NO_SCOPE;

    caller = caller ? decode_scope(decoder, caller, depth + 1) : NO_SCOPE;
    uint32_t call = caller == NO_SCOPE ? 0 : hash_call(&decoder->scopes.items[caller], method);
    vector_push(&decoder->scopes, (struct scope){caller, method - 1, (int32_t)(bci - 1), offset, call});
    if (method > decoder->method_count)
        decoder->method_count = method;
    decoder->index_at[offset] = (uint32_t)decoder->scopes.count;
    return decoder->index_at[offset] - 1;
}

static void decode_records(struct scopes *scopes, struct decoder *decoder, const uint8_t *bytes, size_t size)
{
    const struct layout *layout = decoder->layout;

    scopes->records = alloc_resize(NULL, size / layout->record_size, sizeof(*scopes->records));
    for (size_t at = 0; at + layout->record_size <= size && !decoder->data.overran;
         at += layout->record_size) {
        struct cursor record = {.bytes = bytes + at, .size = layout->record_size};
        uint32_t scope = (uint32_t)field_get(&record, layout->record_scope);
        if (scope)
            scopes->records[scopes->record_count++] = (struct scope_record){
                (uint32_t)field_get(&record, layout->record_pc), decode_scope(decoder, scope, 0)};
    }
}

bool scopes_read(struct scopes *scopes, const struct vm *vm, struct cursor *header, uint64_t address)
{
    const struct layout *layout = &vm->layout;
    uint64_t records = part_get(header, address, &layout->records_start);
    uint64_t data = part_get(header, address, &layout->scopes_start);
    uint64_t records_size = part_get(header, address, &layout->records_end) - records;
    uint64_t data_size = part_get(header, address, &layout->scopes_end) - data;

    *scopes = (struct scopes){
        .data = data, .data_size = (uint32_t)data_size, .oop_maps = field_get(header, layout->blob_oop_maps)};
    if (records_size > MAX_SECTION_SIZE || data_size > MAX_SECTION_SIZE)
        return false;

    uint8_t *bytes = alloc_resize(NULL, records_size + data_size, 1);
    struct span spans[] = {{records, bytes, records_size, false},
                           {data, bytes + records_size, data_size, false},
                           {scopes->oop_maps + layout->oop_map_count.offset, &scopes->oop_map_count,
                            scopes->oop_maps ? sizeof(scopes->oop_map_count) : 0, false}};
    struct decoder decoder = {.layout = layout,
                              .data = {.bytes = bytes + records_size, .size = data_size},
                              .index_at = alloc_zeroed(data_size, sizeof(uint32_t))};
    bool is_read = vm->memory->read(vm->memory, spans, ARRAY_LENGTH(spans));
    if (is_read)
        decode_records(scopes, &decoder, bytes, records_size);
    free(decoder.index_at);
    free(bytes);

    scopes->scopes = alloc_resize(decoder.scopes.items, decoder.scopes.count, sizeof(struct scope));
    scopes->scope_count = (uint32_t)decoder.scopes.count;
    scopes->methods = alloc_resize(NULL, decoder.method_count, sizeof(uint64_t));
    return is_read && !decoder.data.overran &&
           memory_read(vm->memory, part_get(header, address, &layout->metadata), scopes->methods,
                       decoder.method_count * sizeof(uint64_t));
}

struct cursor scopes_copy_data(const struct scopes *scopes, const struct vm *vm, uint32_t offset, size_t size)
{
    size_t rest = offset < scopes->data_size ? scopes->data_size - offset : 0;
    return vm_copy(vm, scopes->data + offset, size < rest ? size : rest);
}

void scopes_free(struct scopes *scopes)
{
    free(scopes->records);
    free(scopes->scopes);
    free(scopes->methods);
}

uint32_t scopes_search(const struct scopes *scopes, uint32_t offset)
{
    uint32_t low = 0, high = scopes->record_count;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (scopes->records[middle].offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
