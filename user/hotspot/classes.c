#include "hotspot/classes.h"

#include "base/vector.h"

enum { WELL_KNOWN_REACH = 48, MAX_ARRAY_LENGTH = 1 << 16 };

uint64_t classes_find_well_known(const struct vm *vm, const char *name)
{
    for (uint64_t i = 0; i < WELL_KNOWN_REACH; i++) {
        uint64_t klass = memory_read_word(vm->memory, vm->layout.thread_class.offset + 8 * i);
        if (vm_symbol_equals(vm, field_read(vm->memory, klass, vm->layout.class_name), name))
            return klass;
    }
    return 0;
}

/* A metadata array is a 32-bit length and then its items, at their own alignment. */
static struct cursor copy_array(const struct vm *vm, uint64_t array, size_t item_size)
{
    uint64_t length = memory_read_integer(vm->memory, array, 4);
    return vm_copy(vm, array + (item_size > 4 ? item_size : 4),
                   length <= MAX_ARRAY_LENGTH ? length * item_size : 0);
}

static bool pool_entry_equals(const struct vm *vm, uint64_t pool, uint64_t index, const char *name)
{
    return vm_symbol_equals(vm, memory_read_word(vm->memory, vm_pool_slot(vm, pool, index)) & ~UINT64_C(1),
                            name);
}

struct field_info {
    uint32_t name_index, offset;
    bool is_injected; /* by the JVM: its name is not in the constant pool */
};

/* Six 16-bit numbers: flags, name, signature, initial value, and the two halves of a tagged offset. */
static struct field_info take_field(struct cursor *fields)
{
    enum { INTERNAL = 0x0400, TAG_BITS = 2 };
    struct field_info field = {.is_injected = cursor_take(fields, 2) & INTERNAL};

    field.name_index = (uint32_t)cursor_take(fields, 2);
    cursor_take(fields, 4);
    field.offset = (uint32_t)cursor_take(fields, 4) >> TAG_BITS;
    return field;
}

/* Compressed numbers: name, signature, offset, access flags, field flags, and one more for some of those. */
static struct field_info take_streamed_field(const struct layout *layout, struct cursor *fields)
{
    enum { INITIALIZED = 1, INJECTED = 2, GENERIC = 4, CONTENDED = 16 };
    struct field_info field = {.name_index = layout_take_number(layout, fields)};

    layout_take_number(layout, fields);
    field.offset = layout_take_number(layout, fields);
    layout_take_number(layout, fields);
    uint32_t flags = layout_take_number(layout, fields);
    field.is_injected = flags & INJECTED;
    for (int i = __builtin_popcount(flags & (INITIALIZED | GENERIC | CONTENDED)); i > 0; i--)
        layout_take_number(layout, fields);
    return field;
}

uint32_t classes_find_field(const struct vm *vm, uint64_t klass, const char *name)
{
    const struct layout *layout = &vm->layout;
    bool is_stream = layout->class_field_stream.size;
    uint64_t pool = field_read(vm->memory, klass, layout->class_pool);
    struct cursor fields =
        copy_array(vm, field_read(vm->memory, klass, layout->class_fields), is_stream ? 1 : 2);
    uint32_t offset = 0;

    /* A stream opens with the numbers of declared and of injected fields. */
    for (int i = 0; is_stream && i < 2; i++)
        layout_take_number(layout, &fields);
    while (!offset && !fields.overran) {
        struct field_info field = is_stream ? take_streamed_field(layout, &fields) : take_field(&fields);
        if (!fields.overran && !field.is_injected && pool_entry_equals(vm, pool, field.name_index, name))
            offset = field.offset;
    }
    vm_release(&fields);
    return offset;
}

uint64_t classes_find_method(const struct vm *vm, uint64_t klass, const char *name)
{
    const struct layout *layout = &vm->layout;
    uint64_t pool = field_read(vm->memory, klass, layout->class_pool), method;
    struct cursor methods = copy_array(vm, field_read(vm->memory, klass, layout->class_methods), 8);

    while ((method = cursor_take(&methods, 8))) {
        uint64_t constant = field_read(vm->memory, method, layout->method_constant);
        if (pool_entry_equals(vm, pool, field_read(vm->memory, constant, layout->constant_name), name))
            break;
    }
    vm_release(&methods);
    return method;
}

typedef VECTOR(uint64_t) link_list;

/* The JVM adds to the front of its lists, so the oldest come last. Gives nothing if the list is too long to
 * read. */
static void read_links(const struct vm *vm, uint64_t link, struct vm_field next, size_t *budget,
                       link_list *links)
{
    for (links->count = 0; link && *budget; --*budget, link = field_read(vm->memory, link, next))
        vector_push(links, link);
    if (link)
        links->count = 0;
}

uint64_t classes_find_main(const struct vm *vm)
{
    enum { MAX_LINKS = 1 << 18, EARLY_CLASSES = 16, MAX_TRIED = 128 };
    const struct layout *layout = &vm->layout;
    link_list loaders = {0}, classes = {0};
    size_t budget = MAX_LINKS, tried = 0;
    uint64_t found = 0;

    read_links(vm, field_read_static(vm->memory, layout->loaders), layout->loader_next, &budget, &loaders);
    /* The oldest is the boot loader. */
    for (size_t age = 2; age <= loaders.count && !found && tried < MAX_TRIED; age++) {
        read_links(vm, field_read(vm->memory, loaders.items[loaders.count - age], layout->loader_classes),
                   layout->class_next, &budget, &classes);
        for (size_t i = 1; i <= classes.count && i <= EARLY_CLASSES && !found; i++, tried++) {
            uint64_t klass = classes.items[classes.count - i];
            /* An array's class has a negative layout, and no methods. */
            if ((int32_t)field_read(vm->memory, klass, layout->class_layout) > 0 &&
                classes_find_method(vm, klass, "main"))
                found = klass;
        }
    }
    vector_free(&loaders);
    vector_free(&classes);
    return found;
}
