#include "hotspot/objects.h"

#include "base/text.h"
#include "hotspot/classes.h"

enum { MAX_INHERITANCE = 64 };

struct known_class {
    uint64_t address;
    char *name;         /* NULL if it is no class */
    struct map offsets; /* by the id of the field's name, plus one */
};

static struct known_class *find_class(struct objects *objects, uint64_t klass)
{
    const struct vm *vm = objects->heap->vm;
    struct known_class *known = map_get(&objects->classes, klass);

    if (known)
        return known;
    known = alloc_zeroed(1, sizeof(*known));
    known->address = klass;
    uint64_t symbol = field_read(vm->memory, klass, vm->layout.class_name);
    if (!vm_read_symbols(vm, &symbol, 1, &known->name))
        known->name = NULL;
    for (char *slash = known->name; slash && (slash = strchr(slash, '/'));)
        *slash = '.';
    map_put(&objects->classes, klass, known);
    return known;
}

static uint32_t find_offset(struct objects *objects, uint64_t object, const char *field)
{
    const struct vm *vm = objects->heap->vm;
    struct known_class *known = find_class(objects, object ? heap_class_of(objects->heap, object) : 0);
    string_id key = pool_intern_text(&vm->names->strings, field);
    uintptr_t stored = (uintptr_t)map_get(&known->offsets, key);
    uint32_t offset = 0;

    if (stored)
        return (uint32_t)(stored - 1);
    const struct known_class *each = known;
    for (int depth = 0; !offset && each->name && each->name[0] != '[' && depth < MAX_INHERITANCE; depth++) {
        if (text_starts_with(each->name, "java."))
            offset = classes_find_field(vm, each->address, field);
        each = find_class(objects, field_read(vm->memory, each->address, vm->layout.class_super));
    }
    map_put(&known->offsets, key, (void *)((uintptr_t)offset + 1));
    return offset;
}

uint64_t objects_read_reference(struct objects *objects, uint64_t object, const char *field)
{
    return heap_read_field(objects->heap, object, find_offset(objects, object, field));
}

uint64_t objects_read_number(struct objects *objects, uint64_t object, const char *field, size_t size)
{
    uint32_t offset = find_offset(objects, object, field);
    return offset ? memory_read_integer(objects->heap->vm->memory, object + offset, size) : 0;
}

string_id objects_describe_class(struct objects *objects, uint64_t object)
{
    const struct vm *vm = objects->heap->vm;
    const char *name = find_class(objects, heap_class_of(objects->heap, object))->name, *mirrored = NULL;

    if (name && strcmp(name, "java.lang.Class") == 0)
        mirrored =
            find_class(objects,
                       memory_read_word(vm->memory,
                                        object + field_read_static(vm->memory, vm->layout.mirrored_class)))
                ->name;

    char *text = alloc_printf("%s%s%s", name ? name : "java.lang.Object", mirrored ? " for " : "",
                              mirrored ? mirrored : "");
    string_id id = pool_intern_text(&vm->names->strings, text);
    free(text);
    return id;
}

static void free_class(void *value)
{
    struct known_class *known = value;

    map_clear(&known->offsets, NULL);
    free(known->name);
    free(known);
}

void objects_free(struct objects *objects)
{
    map_clear(&objects->classes, free_class);
}
