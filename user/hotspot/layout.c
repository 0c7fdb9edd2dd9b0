#include "hotspot/layout.h"

#include <stdio.h>

#include "base/alloc.h"

/* No structure that is read comes near this. A larger one means that the tables are corrupt. */
enum { MAX_STRUCTURE_SIZE = 1 << 14 };

struct sources {
    struct vmstructs *tables;
    struct natives *natives;
};

/* Each finder may cut `where` into words. */
typedef bool finder(const struct sources *sources, char *where, void *member);

static bool find_field(const struct sources *sources, char *where, void *member)
{
    const char *type = strsep(&where, " ");
    struct vm_field *field = member;

    *field = vmstructs_field(sources->tables, type, where);
    return field->size;
}

static bool find_size(const struct sources *sources, char *where, void *member)
{
    uint64_t *size = member;
    return vmstructs_type_size(sources->tables, where, size) && *size && *size <= MAX_STRUCTURE_SIZE;
}

static bool find_number(const struct sources *sources, char *where, void *member)
{
    return vmstructs_constant(sources->tables, where, member);
}

static bool find_symbol(const struct sources *sources, char *where, void *member)
{
    return (*(uint64_t *)member = sources->natives->find_jvm_variable(sources->natives, where));
}

static bool find_part(const struct sources *sources, char *where, void *member)
{
    struct vm_part part = {0};
    size_t count = 0;

    for (const char *name; (name = strsep(&where, " "));) {
        struct vm_field field = vmstructs_field(sources->tables, "nmethod", name + (*name == '?'));
        if (!field.size)
            return false;
        if (*name != '?')
            part.terms[count++] = field;
    }
    *(struct vm_part *)member = part;
    return true;
}

static const struct entry {
    finder *find;
    size_t member;
    const char *where;
} entries[] = {
#define FIELD(name, where) {find_field, offsetof(struct layout, name), where},
#define SIZE(name, where) {find_size, offsetof(struct layout, name), where},
#define NUMBER(name, where) {find_number, offsetof(struct layout, name), where},
#define SYMBOL(name, where) {find_symbol, offsetof(struct layout, name), where},
#define PART(name, where) {find_part, offsetof(struct layout, name), where},
#include "hotspot/layout_table.h"
};

static size_t copy_alternative(const char *where, char *alternative, size_t size)
{
    const char *bar = strstr(where, " | ");
    size_t length = bar ? (size_t)(bar - where) : strlen(where);

    snprintf(alternative, size, "%.*s", (int)length, where);
    return bar ? length + 3 : length;
}

static bool resolve(const struct sources *sources, const struct entry *entry, struct layout *layout)
{
    char alternative[LAYOUT_PROBLEM_SIZE];

    for (const char *where = entry->where; *where;) {
        where += copy_alternative(where, alternative, sizeof(alternative));
        if (strcmp(alternative, "-") == 0 ||
            entry->find(sources, alternative, (char *)layout + entry->member))
            return true;
    }
    return false;
}

static void describe_missing(const struct entry *entry, char problem[LAYOUT_PROBLEM_SIZE])
{
    char alternative[LAYOUT_PROBLEM_SIZE - 32], *field = alternative;

    copy_alternative(entry->where, alternative, sizeof(alternative));
    const char *type = entry->find == find_field  ? strsep(&field, " ")
                       : entry->find == find_part ? "nmethod"
                                                  : "";
    snprintf(problem, LAYOUT_PROBLEM_SIZE, "its tables lack %s%s%s", type, *type ? "::" : "", field);
}

static void apply_version(struct layout *layout, struct memory *memory)
{
    /* Before 9 HotSpot had version numbers of its own, and no security number. */
    layout->jdk = layout->version_security.size ? (int)field_read_static(memory, layout->version_major) : 8;
    layout->unsigned5_bias = layout->jdk >= 20;       /* JDK-8292758 */
    layout->sweeps_by_collection = layout->jdk >= 20; /* JDK-8290025 */
    layout->aligns_array_elements = layout->jdk < 23; /* JDK-8139457 */
    layout->counts_sync_time_apart = layout->jdk >= 13;
    layout->has_mirror_handles = layout->jdk >= 10;
    layout->early_threads = layout->jdk >= 26 ? 2 : 1; /* the second loads archived objects (JEP 516) */
    /* In 8 the flags are bit fields behind the intrinsic's id. From 21 this one is the ConstMethod's. */
    if (layout->jdk == 8)
        layout->method_flags = (struct vm_field){layout->method_intrinsic.offset + 1, 1};
    if (!layout->is_hidden)
        layout->is_hidden = layout->method_flags.size ? 1 << 3 : 1 << 12;
    layout->frame_sp = 0;
    layout->frame_pc = 8;
    layout->frame_fp = layout->frame_size > 48 ? 40 : 32; /* virtual threads added an oop map before it */
    layout->stub_description_range = layout->jdk == 8 ? 32 : 24;
}

bool layout_read(struct layout *layout, struct memory *memory, struct natives *natives,
                 char problem[LAYOUT_PROBLEM_SIZE])
{
    struct sources sources = {vmstructs_read(memory, natives), natives};
    const struct entry *entry = entries, *end = entries + ARRAY_LENGTH(entries);

    *layout = (struct layout){0};
    if (!sources.tables) {
        snprintf(problem, LAYOUT_PROBLEM_SIZE, "its libjvm.so has no readable gHotSpotVMStructs table");
        return false;
    }
    while (entry < end && resolve(&sources, entry, layout))
        entry++;
    vmstructs_free(sources.tables);
    if (entry < end) {
        describe_missing(entry, problem);
        return false;
    }
    apply_version(layout, memory);
    return true;
}

uint64_t part_get(struct cursor *nmethod, uint64_t address, const struct vm_part *part)
{
    if (part->terms[0].size == 0 || part->terms[0].size == sizeof(address))
        address = 0;
    /* Offsets of two bytes are unsigned, and those of four are -1 where the part is absent. */
    for (const struct vm_field *term = part->terms; term < part->terms + PART_MAX_TERMS; term++)
        address += term->size == 4 ? (uint64_t)field_get_signed(nmethod, *term) : field_get(nmethod, *term);
    return address;
}

uint32_t layout_take_number(const struct layout *layout, struct cursor *cursor)
{
    enum { MAX_BYTES = 5, FIRST_CONTINUING_BYTE = 192, BITS_PER_BYTE = 6 };
    uint32_t number = 0;

    for (unsigned i = 0; i < MAX_BYTES; i++) {
        uint32_t byte = (uint32_t)cursor_take(cursor, 1);
        number += (byte - layout->unsigned5_bias) << BITS_PER_BYTE * i;
        if (byte < FIRST_CONTINUING_BYTE)
            break;
    }
    return number;
}
