/* BPF can read only the memory of the thread that it runs in. So BPF follows the JVM's references for a
 * running thread, and userspace does for one that was found asleep. The headers in this directory hold that
 * logic once, and both sides compile them. This one reads references and classes.
 *
 * Whoever includes them first defines `address_space`, `read_target_word`, `read_target` and `uncolour`. A
 * read that fails gives zeros, so each function here gives 0 for null and for what cannot be read. */
#pragma once

#include "bpf/sample.h"

/* The verifier of an older kernel cannot follow a pointer into a function. */
#define SHARED static inline __attribute__((always_inline))

/* A reference in a field of an object. */
SHARED __u64 read_reference(address_space *memory, const struct heap_path *heap, __u64 address)
{
    __u64 raw = 0;

    read_target(memory, address, &raw, heap->encoding == REFERENCE_COMPRESSED ? 4 : 8);
    if (heap->encoding == REFERENCE_COLOURED)
        return uncolour(raw);
    return raw ? heap->base + (raw << heap->shift) : 0;
}

/* A reference in one of the JVM's own structures. */
SHARED __u64 read_root(address_space *memory, const struct heap_path *heap, __u64 address)
{
    __u64 raw = read_target_word(memory, address);

    if (heap->has_handles)
        raw = read_target_word(memory, raw);
    return heap->encoding == REFERENCE_COLOURED ? uncolour(raw) : raw;
}

SHARED __u64 read_class(address_space *memory, const struct heap_path *heap, __u64 object)
{
    __u64 raw = object ? read_target_word(memory, object + heap->class_offset) : 0;

    raw = (heap->class_size == 4 ? (__u32)raw : raw) >> heap->class_position;
    return raw ? heap->class_base + (raw << heap->class_shift) : 0;
}
