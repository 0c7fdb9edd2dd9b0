/* Copies a virtual thread's frozen frames. The collector moves them and the next yield overwrites them, so
 * they cannot be read later. */
#pragma once

#include "bpf/heap.bpf.h"

enum { CHUNK_UNREADABLE = -1, CHUNK_RING_FULL = -2 };

/* Global so that the verifier checks it once, and not for each turn of the loop. Returns the bytes sent. */
__noinline int send_chunk(__u32 pid, __u64 time, __u64 chunk, __u64 budget)
{
    const struct target_config *target = bpf_map_lookup_elem(&targets, &pid);
    __u32 sp, bottom;

    if (!target || bpf_probe_read_user(&sp, sizeof(sp), (void *)chunk + target->chunks.chunk_sp) ||
        bpf_probe_read_user(&bottom, sizeof(bottom), (void *)chunk + target->chunks.chunk_bottom))
        return CHUNK_UNREADABLE;
    if (sp == bottom)
        return 0;

    __u64 start = chunk + target->chunks.chunk_words + 8 * ((__u64)sp - WORDS_UNDER_CHUNK_SP);
    __u64 size = 8 * ((__u64)bottom - sp + WORDS_UNDER_CHUNK_SP);
    if (sp > bottom || size > budget)
        return CHUNK_UNREADABLE;
    return send_region(time, REGION_CHUNK, start, size) ? (int)size : CHUNK_RING_FULL;
}

/* Returns 0 if the ring is full. The walker notices a chain that ends early. */
__noinline int send_chunks(__u32 pid, __u64 time, __u64 entry)
{
    const struct target_config *target = bpf_map_lookup_elem(&targets, &pid);
    if (!target)
        return 1;

    const struct chunk_path *path = &target->chunks;
    __u64 reference = read_user_word(entry + path->entry_continuation) + path->continuation_tail;
    __u64 budget = SAMPLE_STACK_LIMIT;
    for (int i = 0; i < SAMPLE_CHUNK_LIMIT; i++) {
        __u64 chunk = read_reference(&target->heap, reference);
        int sent = chunk ? send_chunk(pid, time, chunk, budget) : CHUNK_UNREADABLE;
        if (sent < 0)
            return sent != CHUNK_RING_FULL;
        budget -= sent;
        reference = chunk + path->chunk_parent;
    }
    return 1;
}
