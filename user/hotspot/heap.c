#include "hotspot/heap.h"

#include "base/text.h"
#include "hotspot/classes.h"

enum { MARK_WORD_SIZE = 8, MAX_STRING_BYTES = 2048 };

void heap_locate(struct heap *heap, const struct vm *vm, const struct flags *flags)
{
    const struct layout *layout = &vm->layout;
    /* From 27 there is no flag, because an object has no room for a wide pointer. */
    bool has_compressed_classes = flags->is_set[FLAG_COMPRESSED_CLASSES] || layout->object_class.size < 8;

    *heap = (struct heap){
        .vm = vm,
        .has_compressed_references = flags->is_set[FLAG_COMPRESSED_OOPS],
        /* 21 to 23 have two kinds of ZGC. The older kind maps every colour of an address. */
        .has_coloured_references =
            flags->is_set[FLAG_ZGC] && layout->zgc_load_shift.size &&
            (flags->is_set[FLAG_GENERATIONAL_ZGC] || !flags->address[FLAG_GENERATIONAL_ZGC]),
        .class_base = field_read_static(vm->memory, layout->class_base),
        .class_shift = (unsigned)field_read_static(vm->memory, layout->class_shift) % 64,
        .class_pointer = flags->is_set[FLAG_COMPACT_HEADERS] ? CLASS_POINTER_IN_HEADER
                         : has_compressed_classes            ? CLASS_POINTER_COMPRESSED
                                                             : CLASS_POINTER_PLAIN,
        .string_class = field_read_static(vm->memory, layout->string_class),
    };
    if (heap->has_compressed_references) {
        heap->reference_base = field_read_static(vm->memory, layout->oop_base);
        heap->reference_shift = (unsigned)field_read_static(vm->memory, layout->oop_shift) % 64;
    }

    static const uint32_t class_pointer_size[] = {
        [CLASS_POINTER_PLAIN] = 8, [CLASS_POINTER_COMPRESSED] = 4, [CLASS_POINTER_IN_HEADER] = 0};
    heap->array_length_offset = MARK_WORD_SIZE + class_pointer_size[heap->class_pointer];
    heap->array_start_offset = heap->array_length_offset + 4;
    if (layout->aligns_array_elements)
        heap->array_start_offset += heap->array_start_offset % 8;
    heap->string_value = classes_find_field(vm, heap->string_class, "value");
    heap->string_coder = classes_find_field(vm, heap->string_class, "coder");
}

uint64_t heap_decompress(const struct heap *heap, uint32_t reference)
{
    return reference ? heap->reference_base + ((uint64_t)reference << heap->reference_shift) : 0;
}

uint64_t heap_read_wide_reference(const struct heap *heap, uint64_t address)
{
    uint64_t reference = memory_read_word(heap->vm->memory, address);
    return heap->has_coloured_references ? heap->vm->arch->uncolour(reference) : reference;
}

uint64_t heap_read_field(const struct heap *heap, uint64_t object, uint32_t offset)
{
    if (!object || !offset)
        return 0;
    if (!heap->has_compressed_references)
        return heap_read_wide_reference(heap, object + offset);
    return heap_decompress(heap, (uint32_t)memory_read_integer(heap->vm->memory, object + offset, 4));
}

uint64_t heap_read_root(const struct heap *heap, uint64_t structure, struct vm_field field)
{
    uint64_t value = field_read(heap->vm->memory, structure, field);
    return heap->vm->layout.oop_handle.size ? heap_read_wide_reference(heap, value) : value;
}

uint64_t heap_class_of(const struct heap *heap, uint64_t object)
{
    const struct layout *layout = &heap->vm->layout;
    struct memory *memory = heap->vm->memory;

    if (heap->class_pointer == CLASS_POINTER_PLAIN)
        return field_read(memory, object, layout->object_class);
    uint64_t narrow = heap->class_pointer == CLASS_POINTER_IN_HEADER
                          ? memory_read_word(memory, object) >> layout->compact_class_shift % 64
                          : memory_read_integer(memory, object + layout->object_class.offset, 4);
    return narrow ? heap->class_base + (narrow << heap->class_shift) : 0;
}

char *heap_read_string(const struct heap *heap, uint64_t string)
{
    struct memory *memory = heap->vm->memory;
    uint16_t units[MAX_STRING_BYTES / 2];

    if (!string || heap_class_of(heap, string) != heap->string_class)
        return NULL;
    uint64_t array = heap_read_field(heap, string, heap->string_value);
    uint64_t size =
        memory_read_integer(memory, array + heap->array_length_offset, 4) * (heap->string_coder ? 1 : 2);
    size = size < sizeof(units) ? size : sizeof(units);
    if (!array || !memory_read(memory, array + heap->array_start_offset, units, size))
        return NULL;
    if (heap->string_coder && !memory_read_integer(memory, string + heap->string_coder, 1))
        return text_from_latin1((const uint8_t *)units, size);
    return text_from_utf16(units, size / 2);
}
