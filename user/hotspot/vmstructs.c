#include "hotspot/vmstructs.h"

#include <stdio.h>

#include "base/cursor.h"
#include "base/text.h"
#include "base/vector.h"

enum { MAX_ROWS = 8192, MAX_STRIDE = 128, MAX_NAME = 112, MAX_INHERITANCE = 16, TEXTS = 3, NUMBERS = 3 };

struct row {
    char texts[TEXTS][MAX_NAME];
    uint64_t numbers[NUMBERS];
};

typedef VECTOR(struct row) row_list;

struct vmstructs {
    row_list fields, types, constants, long_constants;
};

/* Each table's shape is in variables named gHotSpotVM<table>Entry<column>Offset. */
struct table_shape {
    const char *table;
    const char *texts[TEXTS];
    struct {
        const char *name;
        size_t size;
    } numbers[NUMBERS];
};

enum { FIELD_TYPE, FIELD_NAME, FIELD_TYPE_STRING };
enum { FIELD_IS_STATIC, FIELD_OFFSET, FIELD_ADDRESS };
enum { TYPE_NAME, TYPE_SUPERCLASS };

static const struct table_shape field_shape = {
    "Struct", {"TypeName", "FieldName", "TypeString"}, {{"IsStatic", 4}, {"Offset", 8}, {"Address", 8}}};
static const struct table_shape type_shape = {"Type", {"TypeName", "SuperclassName"}, {{"Size", 8}}};
static const struct table_shape constant_shape = {"IntConstant", {"Name"}, {{"Value", 4}}};
static const struct table_shape long_constant_shape = {"LongConstant", {"Name"}, {{"Value", 8}}};

struct source {
    struct memory *memory;
    struct natives *natives;
};

static uint64_t read_variable(const struct source *source, const char *table, const char *part,
                              const char *column, const char *suffix)
{
    char name[MAX_NAME];

    snprintf(name, sizeof(name), "gHotSpotVM%s%s%s%s", table, part, column, suffix);
    return memory_read_word(source->memory, source->natives->find_jvm_variable(source->natives, name));
}

static bool read_table(const struct source *source, const struct table_shape *shape, row_list *rows)
{
    uint64_t address = read_variable(source, shape->table, "s", "", "");
    uint64_t stride = read_variable(source, shape->table, "Entry", "", "ArrayStride");
    uint64_t text_offsets[TEXTS] = {0}, number_offsets[NUMBERS] = {0};
    VECTOR(struct span) spans = {0};
    uint8_t bytes[MAX_STRIDE];
    bool has_ended = false;

    for (size_t i = 0; i < TEXTS && shape->texts[i]; i++)
        text_offsets[i] = read_variable(source, shape->table, "Entry", shape->texts[i], "Offset");
    for (size_t i = 0; i < NUMBERS && shape->numbers[i].name; i++)
        number_offsets[i] = read_variable(source, shape->table, "Entry", shape->numbers[i].name, "Offset");

    /* The spans point into the rows, which therefore must not move. */
    vector_reserve(rows, MAX_ROWS);
    while (stride <= MAX_STRIDE && rows->count < MAX_ROWS &&
           memory_read(source->memory, address + rows->count * stride, bytes, stride)) {
        struct cursor cursor = {.bytes = bytes, .size = stride};
        if ((has_ended = !cursor_take_at(&cursor, text_offsets[0], 8)))
            break;
        struct row *row = memset(&rows->items[rows->count++], 0, sizeof(*row));
        for (size_t i = 0; i < TEXTS && shape->texts[i]; i++) {
            uint64_t text = cursor_take_at(&cursor, text_offsets[i], 8);
            if (text)
                vector_push(&spans, (struct span){text, row->texts[i], MAX_NAME, true});
        }
        for (size_t i = 0; i < NUMBERS; i++)
            row->numbers[i] = cursor_take_at(&cursor, number_offsets[i], shape->numbers[i].size);
    }
    bool is_read = has_ended && rows->count && source->memory->read(source->memory, spans.items, spans.count);
    vector_free(&spans);
    return is_read;
}

struct vmstructs *vmstructs_read(struct memory *memory, struct natives *natives)
{
    struct vmstructs *tables = alloc_zeroed(1, sizeof(*tables));
    struct source source = {memory, natives};

    if (read_table(&source, &field_shape, &tables->fields) &&
        read_table(&source, &type_shape, &tables->types) &&
        read_table(&source, &constant_shape, &tables->constants) &&
        read_table(&source, &long_constant_shape, &tables->long_constants))
        return tables;
    vmstructs_free(tables);
    return NULL;
}

void vmstructs_free(struct vmstructs *tables)
{
    if (!tables)
        return;
    vector_free(&tables->fields);
    vector_free(&tables->types);
    vector_free(&tables->constants);
    vector_free(&tables->long_constants);
    free(tables);
}

static const struct row *find_row(const row_list *rows, const char *first, const char *second)
{
    vector_for_each (row, rows)
        if (strcmp(row->texts[0], first) == 0 && (!second || strcmp(row->texts[1], second) == 0))
            return row;
    return NULL;
}

/* Pointers are not in the table of types, and an embedded structure is only wanted for its offset. */
static uint8_t size_of(const struct vmstructs *tables, const char *type)
{
    if (text_starts_with(type, "const ") || text_starts_with(type, "volatile "))
        type = strchr(type, ' ') + 1;
    const struct row *row = find_row(&tables->types, type, NULL);
    return row && row->numbers[0] && row->numbers[0] < 8 ? (uint8_t)row->numbers[0] : 8;
}

struct vm_field vmstructs_field(struct vmstructs *tables, const char *type, const char *name)
{
    for (int depth = 0; depth < MAX_INHERITANCE && *type; depth++) {
        const struct row *field = find_row(&tables->fields, type, name);
        if (field)
            return (struct vm_field){
                field->numbers[field->numbers[FIELD_IS_STATIC] ? FIELD_ADDRESS : FIELD_OFFSET],
                size_of(tables, field->texts[FIELD_TYPE_STRING])};
        const struct row *row = find_row(&tables->types, type, NULL);
        type = row ? row->texts[TYPE_SUPERCLASS] : "";
    }
    return (struct vm_field){0};
}

static bool find_number(const row_list *rows, const char *name, uint64_t *number)
{
    const struct row *row = find_row(rows, name, NULL);

    if (row)
        *number = row->numbers[0];
    return row;
}

bool vmstructs_type_size(struct vmstructs *tables, const char *type, uint64_t *size)
{
    return find_number(&tables->types, type, size);
}

bool vmstructs_constant(struct vmstructs *tables, const char *name, uint64_t *value)
{
    return find_number(&tables->constants, name, value) || find_number(&tables->long_constants, name, value);
}
