#include "hotspot/flags.h"

enum { MAX_FLAGS = 4096, NAME_SIZE = 32 };

static const char *const flag_names[FLAG_COUNT] = {
    [FLAG_COMPRESSED_OOPS] = "UseCompressedOops",
    [FLAG_COMPRESSED_CLASSES] = "UseCompressedClassPointers",
    [FLAG_COMPACT_HEADERS] = "UseCompactObjectHeaders",
    [FLAG_ZGC] = "UseZGC",
    [FLAG_GENERATIONAL_ZGC] = "ZGenerational",
    [FLAG_SHENANDOAH] = "UseShenandoahGC",
    [FLAG_CMS] = "UseConcMarkSweepGC",
    [FLAG_DEBUG_NON_SAFEPOINTS] = "DebugNonSafepoints",
    [FLAG_FAST_TLAB_REFILL] = "FastTLABRefill",
    [FLAG_OBJECT_ALIGNMENT] = "ObjectAlignmentInBytes",
};

void flags_read(const struct vm *vm, struct flags *flags)
{
    const struct layout *layout = &vm->layout;
    size_t count = field_read_static(vm->memory, layout->flag_count);

    *flags = (struct flags){0};
    if (count > MAX_FLAGS)
        return;

    struct cursor table =
        vm_copy(vm, field_read_static(vm->memory, layout->flags), count * layout->flag_size);
    char(*names)[NAME_SIZE] = alloc_zeroed(count, NAME_SIZE);
    VECTOR(struct span) spans = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t name = cursor_take_at(&table, i * layout->flag_size + layout->flag_name.offset, 8);
        if (name)
            vector_push(&spans, (struct span){name, names[i], NAME_SIZE, true});
    }
    if (!vm->memory->read(vm->memory, spans.items, spans.count))
        count = 0;

    for (size_t i = 0; i < count; i++) {
        for (size_t flag = 0; flag < FLAG_COUNT; flag++) {
            if (strcmp(names[i], flag_names[flag]) != 0)
                continue;
            flags->address[flag] =
                cursor_take_at(&table, i * layout->flag_size + layout->flag_address.offset, 8);
            flags->is_set[flag] = memory_read_integer(vm->memory, flags->address[flag], 1);
        }
    }
    vector_free(&spans);
    free(names);
    vm_release(&table);
}
