/* The targets, and reading their Java objects. */
#pragma once

#include "bpf/ring.bpf.h"

/* BPF reads the current process. */
typedef void object_memory;
#define read_object_word(memory, address) read_user_word(address)
#include "bpf/objects.h"

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 1024);
    __type(key, __u32);
    __type(value, struct target_config);
} targets SEC(".maps");

/* Each gives 0 for null and for what cannot be read. */

static __always_inline __u64 read_reference(const struct heap_path *heap, __u64 address)
{
    __u64 raw = 0;

    bpf_probe_read_user(&raw, heap->encoding == REFERENCE_COMPRESSED ? 4 : 8, (void *)address);
    if (heap->encoding == REFERENCE_COLOURED)
        return uncolour(raw);
    return raw ? heap->base + (raw << heap->shift) : 0;
}

/* A reference in one of the JVM's own structures. */
static __always_inline __u64 read_root(const struct heap_path *heap, __u64 address)
{
    __u64 raw = read_user_word(address);

    if (heap->has_handles)
        raw = read_user_word(raw);
    return heap->encoding == REFERENCE_COLOURED ? uncolour(raw) : raw;
}

static __always_inline __u64 read_class(const struct heap_path *heap, __u64 object)
{
    return object_class(NULL, heap, object);
}
