#include "tests/replay/fixture.h"

#include <inttypes.h>
#include <zlib.h>

#include "analysis/frame_text.h"
#include "base/clock.h"
#include "base/sorted.h"

enum { CELL_SIZE = 256 };

struct cell {
    uint8_t bytes[CELL_SIZE];
    bool is_known[CELL_SIZE];
};

static bool get_byte(const struct fixture *fixture, uint64_t address, uint8_t *byte)
{
    const struct cell *cell = map_get(&fixture->cells, address / CELL_SIZE);

    if (!cell || !cell->is_known[address % CELL_SIZE])
        return false;
    *byte = cell->bytes[address % CELL_SIZE];
    return true;
}

/* The first value stays. */
static void put_bytes(struct fixture *fixture, uint64_t address, const uint8_t *bytes, size_t size)
{
    for (; size--; address++, bytes++) {
        struct cell *cell = map_get(&fixture->cells, address / CELL_SIZE);
        if (!cell)
            map_put(&fixture->cells, address / CELL_SIZE, cell = alloc_zeroed(1, sizeof(*cell)));
        if (!cell->is_known[address % CELL_SIZE])
            cell->bytes[address % CELL_SIZE] = *bytes;
        cell->is_known[address % CELL_SIZE] = true;
    }
}

static bool read_held(const struct fixture *fixture, const struct span *span)
{
    uint8_t *bytes = span->bytes;

    for (size_t i = 0; i < span->size; i++) {
        if (span->is_text && i + 1 == span->size)
            bytes[i] = 0;
        else if (!get_byte(fixture, span->address + i, &bytes[i]))
            return false;
        if (span->is_text && !bytes[i])
            break;
    }
    return true;
}

static bool read_spans(struct memory *memory, const struct span *spans, size_t count)
{
    struct fixture *fixture = (struct fixture *)memory;
    uint64_t number = ++fixture->read_count;

    for (size_t i = 0; i < count; i++) {
        const struct span *span = &spans[i];
        if (read_held(fixture, span))
            continue;
        if (!fixture->live_memory || !fixture->live_memory->read(fixture->live_memory, span, 1))
            return false;
        size_t length = span->is_text ? strlen(span->bytes) + 1 : span->size;
        put_bytes(fixture, span->address, span->bytes, length - (span->is_text && length == span->size));
        read_held(fixture, span);
    }
    if (number == fixture->corrupt_read && count && spans->size && !spans->is_text)
        ((uint8_t *)spans->bytes)[(size_t)random() % spans->size] ^= (uint8_t)(1 << random() % 8);
    return number != fixture->failing_read;
}

static json_t *encode_number(uint64_t number)
{
    return json_integer((json_int_t)number);
}

static uint64_t number_at(const json_t *array, size_t index)
{
    return (uint64_t)json_integer_value(json_array_get(array, index));
}

static uint64_t number_named(const json_t *object, const char *name)
{
    return (uint64_t)json_integer_value(json_object_get(object, name));
}

static json_t *encode_description(const struct native_code *code)
{
    json_t *assignments = json_array();

    for (size_t i = 0; code->unwind == UNWIND_BY_RULE && i < code->rule.count; i++) {
        const struct assignment *each = &code->rule.assignments[i];
        json_t *numbers = json_pack("[i, i]", each->to, each->value.base);
        for (size_t j = 0; j <= each->value.loads; j++)
            json_array_append_new(numbers, json_integer(each->value.offsets[j]));
        json_array_append_new(assignments, numbers);
    }
    return json_pack(
        "{s:s, s:s*, s:o, s:i, s:i, s:o, s:o}", "library", code->library, "symbol", code->symbol, "function",
        encode_number(code->function), "unwind", code->unwind, "precedes_root", code->precedes_root, "kept",
        encode_number(code->unwind == UNWIND_BY_RULE ? code->rule.kept : 0), "assignments", assignments);
}

static void decode_description(const json_t *encoded, struct native_code *code)
{
    const json_t *assignments = json_object_get(encoded, "assignments");

    *code = (struct native_code){
        .library = json_string_value(json_object_get(encoded, "library")),
        .symbol = json_string_value(json_object_get(encoded, "symbol")),
        .function = number_named(encoded, "function"),
        .unwind = (enum native_unwind)number_named(encoded, "unwind"),
        .precedes_root = number_named(encoded, "precedes_root"),
        .rule = {.kept = number_named(encoded, "kept"), .count = json_array_size(assignments)},
    };
    for (size_t i = 0; i < code->rule.count; i++) {
        const json_t *numbers = json_array_get(assignments, i);
        struct assignment *each = &code->rule.assignments[i];
        each->to = (uint32_t)number_at(numbers, 0);
        each->value.base = (uint16_t)number_at(numbers, 1);
        each->value.loads = (uint16_t)(json_array_size(numbers) - 3);
        for (size_t j = 0; j <= each->value.loads; j++)
            each->value.offsets[j] = (int32_t)number_at(numbers, 2 + j);
    }
}

static bool describe(struct natives *natives, uint64_t address, uint64_t time, struct native_code *code)
{
    struct fixture *fixture = (struct fixture *)((char *)natives - offsetof(struct fixture, natives));
    char key[24];

    (void)time;
    snprintf(key, sizeof(key), "%" PRIx64, address);
    if (!json_object_get(fixture->descriptions, key) && fixture->live_natives &&
        fixture->live_natives->describe(fixture->live_natives, address, 0, code))
        json_object_set_new(fixture->descriptions, key, encode_description(code));

    const json_t *encoded = json_object_get(fixture->descriptions, key);
    if (encoded)
        decode_description(encoded, code);
    return encoded;
}

static uint64_t find_jvm_variable(struct natives *natives, const char *name)
{
    struct fixture *fixture = (struct fixture *)((char *)natives - offsetof(struct fixture, natives));

    if (fixture->live_natives)
        json_object_set_new(
            fixture->variables, name,
            encode_number(fixture->live_natives->find_jvm_variable(fixture->live_natives, name)));
    return number_named(fixture->variables, name);
}

void fixture_init(struct fixture *fixture, const struct arch *arch)
{
    *fixture = (struct fixture){.memory.read = read_spans,
                                .natives = {describe, find_jvm_variable, 0},
                                .arch = arch,
                                .variables = json_object(),
                                .descriptions = json_object(),
                                .snapshots = json_object()};
}

void fixture_free(struct fixture *fixture)
{
    map_clear(&fixture->cells, free);
    json_decref(fixture->variables);
    json_decref(fixture->descriptions);
    json_decref(fixture->snapshots);
}

static json_t *encode_region(const struct region *region)
{
    char *hex = alloc_zeroed(region->size + 1, 2);

    for (size_t i = 0; i < region->size; i++)
        snprintf(hex + 2 * i, 3, "%02x", region->bytes[i]);
    json_t *encoded = json_pack("[o, s]", encode_number(region->start), hex);
    free(hex);
    return encoded;
}

static struct region decode_region(const json_t *encoded)
{
    const char *hex = json_string_value(json_array_get(encoded, 1));
    size_t size = strlen(hex) / 2;
    uint8_t *bytes = alloc_resize(NULL, size, 1);

    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
    return (struct region){number_at(encoded, 0), size, bytes};
}

static json_t *encode_memory(const struct fixture *fixture)
{
    VECTOR(uint64_t) cells = {0};
    VECTOR(uint8_t) run = {0};
    json_t *regions = json_array();
    uint8_t byte;

    for (size_t i = 0; i < fixture->cells.capacity; i++)
        if (fixture->cells.slots[i].value)
            vector_push(&cells, fixture->cells.slots[i].key * CELL_SIZE);
    vector_sort(&cells, sorted_compare);
    vector_for_each (cell, &cells) {
        for (uint64_t address = *cell; address < *cell + CELL_SIZE; address++) {
            if (!get_byte(fixture, address, &byte))
                continue;
            vector_push(&run, byte);
            if (!get_byte(fixture, address + 1, &byte)) {
                json_array_append_new(
                    regions, encode_region(&(struct region){address + 1 - run.count, run.count, run.items}));
                run.count = 0;
            }
        }
    }
    vector_free(&cells);
    vector_free(&run);
    return regions;
}

static int write_compressed(const char *text, size_t size, void *file)
{
    return gzwrite(file, text, (unsigned)size) == (int)size ? 0 : -1;
}

static size_t read_compressed(void *buffer, size_t size, void *file)
{
    return (size_t)gzread(file, buffer, (unsigned)size);
}

bool fixture_save(const struct fixture *fixture, const char *path)
{
    json_t *root = json_pack("{s:s, s:O, s:O, s:O, s:o}", "arch", fixture->arch->name, "snapshots",
                             fixture->snapshots, "variables", fixture->variables, "descriptions",
                             fixture->descriptions, "memory", encode_memory(fixture));
    gzFile file = gzopen(path, "wb9");
    bool is_saved = file && json_dump_callback(root, write_compressed, file, JSON_COMPACT) == 0;

    json_decref(root);
    return gzclose(file) == Z_OK && is_saved;
}

bool fixture_load(struct fixture *fixture, const char *path)
{
    gzFile file = gzopen(path, "rb");
    json_t *root = file ? json_load_callback(read_compressed, file, 0, NULL) : NULL, *encoded;
    size_t index;

    gzclose(file);
    if (!root)
        return false;
    bool is_x86_64 = strcmp(json_string_value(json_object_get(root, "arch")), arch_x86_64.name) == 0;
    fixture_init(fixture, is_x86_64 ? &arch_x86_64 : &arch_aarch64);
    json_object_update(fixture->variables, json_object_get(root, "variables"));
    json_object_update(fixture->descriptions, json_object_get(root, "descriptions"));
    json_object_update(fixture->snapshots, json_object_get(root, "snapshots"));
    json_array_foreach (json_object_get(root, "memory"), index, encoded) {
        struct region region = decode_region(encoded);
        put_bytes(fixture, region.start, region.bytes, region.size);
        free((void *)region.bytes);
    }
    json_decref(root);
    return true;
}

json_t *snapshot_encode(const struct snapshot *snapshot)
{
    json_t *registers = json_array(), *chunks = json_array();

    for (size_t i = 0; i < REGISTER_COUNT; i++)
        json_array_append_new(registers, registers_has(&snapshot->registers, (unsigned)i)
                                             ? encode_number(snapshot->registers.value[i])
                                             : json_null());
    for (size_t i = 0; i < snapshot->chunk_count; i++)
        json_array_append_new(chunks, encode_region(&snapshot->chunks[i]));
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "registers", registers, "stack",
                     encode_region(&snapshot->stack), "stack_top", encode_number(snapshot->stack_top),
                     "jvm_thread", encode_number(snapshot->jvm_thread), "thread",
                     encode_region(&snapshot->thread), "vframe_array", encode_region(&snapshot->vframe_array),
                     "chunks", chunks);
}

void snapshot_decode(struct snapshot *snapshot, const json_t *encoded)
{
    const json_t *registers = json_object_get(encoded, "registers"),
                 *chunks = json_object_get(encoded, "chunks");
    struct region *regions = alloc_zeroed(json_array_size(chunks), sizeof(*regions));

    *snapshot = (struct snapshot){
        .time = clock_now(),
        .stack = decode_region(json_object_get(encoded, "stack")),
        .stack_top = number_named(encoded, "stack_top"),
        .jvm_thread = number_named(encoded, "jvm_thread"),
        .thread = decode_region(json_object_get(encoded, "thread")),
        .vframe_array = decode_region(json_object_get(encoded, "vframe_array")),
        .chunks = regions,
        .chunk_count = json_array_size(chunks),
    };
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        if (json_is_integer(json_array_get(registers, i)))
            registers_set(&snapshot->registers, i, number_at(registers, i));
    for (size_t i = 0; i < snapshot->chunk_count; i++)
        regions[i] = decode_region(json_array_get(chunks, i));
}

void snapshot_release(struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->chunk_count; i++)
        free((void *)snapshot->chunks[i].bytes);
    free((void *)snapshot->chunks);
    free((void *)snapshot->stack.bytes);
    free((void *)snapshot->thread.bytes);
    free((void *)snapshot->vframe_array.bytes);
}

void replayer_init(struct replayer *replayer, struct fixture *fixture)
{
    char problem[LAYOUT_PROBLEM_SIZE];

    replayer->names = (struct names){0};
    replayer->jvm = jvm_attach(fixture->arch, &fixture->memory, &fixture->natives, &replayer->names, problem);
    walker_init(&replayer->walker, fixture->arch, &fixture->memory, &fixture->natives, &replayer->names);
    walker_set_jvm(&replayer->walker, replayer->jvm);
}

void replayer_free(struct replayer *replayer)
{
    walker_free(&replayer->walker);
    jvm_free(replayer->jvm);
    names_free(&replayer->names);
}

char *collapse(const struct names *names, const frame_id *frames, size_t count)
{
    VECTOR(char) text = {0};

    while (count--) {
        const struct frame *frame = names_get_frame(names, frames[count]);
        if (frame->kind == FRAME_KERNEL)
            continue;
        char *name = frame_text_name(names, frame), *label = frame_text_decorate(name, frame, true, true);
        if (text.count)
            vector_push(&text, ';');
        vector_append(&text, label, strlen(label));
        free(name);
        free(label);
    }
    vector_push(&text, '\0');
    return text.items;
}

char *replayer_walk(struct replayer *replayer, const struct snapshot *snapshot)
{
    frame_list frames = {0};

    walker_walk(&replayer->walker, snapshot, &frames);
    char *text = collapse(&replayer->names, frames.items, frames.count);
    vector_free(&frames);
    return text;
}
