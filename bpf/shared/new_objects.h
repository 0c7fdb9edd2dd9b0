/* Finds the class of the object that a watchpoint has caught while it was being initialised.
 *
 * The hit tells one address inside the object and, by the TLAB's top, where the object ends. It does not tell
 * where the object begins, but the code that initialises it holds that address in a register or on the stack.
 * So each such word is tried as the start: the right one has a header whose size leads to the end.
 *
 * The header may be written last. BPF therefore looks again at the thread's next event, and userspace does if
 * there has been none. */
#pragma once

#include "bpf/shared/heap.h"

/* Returns the class if there is an object at `start` that ends at `end`, and otherwise 0.
 *
 * A class's layout helper is an instance's size, or for an array a negative number that holds the size of the
 * header and the logarithm of an element's. Its lowest bit marks instances that the VM allocates itself, some
 * of which are larger than their class says. */
SHARED __u64 class_of_object_between(address_space *memory, const struct heap_path *heap, __u64 start,
                                     __u64 end)
{
    enum { MAY_BE_LARGER = 1, ARRAY_HEADER_SHIFT = 16, ELEMENT_SHIFT_MASK = 3 };
    __u64 klass = read_class(memory, heap, start);
    __s32 layout = klass ? (__s32)read_target_word(memory, klass + heap->class_layout) : 0;
    __u64 size = (__u32)layout & ~(__u32)MAY_BE_LARGER;

    if (layout < 0)
        size = (__u8)(layout >> ARRAY_HEADER_SHIFT) +
               ((__u64)(__u32)read_target_word(memory, start + heap->array_length)
                << (layout & ELEMENT_SHIFT_MASK));
    if (!layout || size > end - start)
        return 0;
    return end - start - size < heap->object_alignment || (layout > 0 && layout & MAY_BE_LARGER) ? klass : 0;
}
