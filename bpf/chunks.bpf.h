/* Copies a virtual thread's frozen frames. The collector moves them and the next yield overwrites them, so
 * they cannot be read later. */
#pragma once

#include "bpf/heap.bpf.h"

enum { CHUNK_UNREADABLE = RING_FULL - 1 };

/* Global so that the verifier checks it once, and not for each turn of the loop. Returns how many pieces it
 * has sent, and sends none if there would be more than `most_pieces`. */
__noinline int send_chunk(__u32 pid, __u64 snapshot_id, __u64 chunk, __u64 most_pieces)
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
    __u64 pieces = count_pieces(start, size);
    if (sp > bottom || size > SAMPLE_STACK_LIMIT || pieces > most_pieces)
        return CHUNK_UNREADABLE;
    /* The chain must end at a chunk with a hole, or the walk would go on past frames that it has not seen. */
    int sent = send_region(snapshot_id, REGION_CHUNK, start, size);
    return sent < 0 || (__u64)sent == pieces ? sent : CHUNK_UNREADABLE;
}

/* Returns how many pieces it has sent, or RING_FULL. The walker notices a chain that ends early. */
__noinline int send_chunks(__u32 pid, __u64 snapshot_id, __u64 entry)
{
    /* Each chunk may begin and end in the middle of a page. */
    enum { MOST_PIECES = SAMPLE_STACK_LIMIT / PIECE_SIZE + 2 * SAMPLE_CHUNK_LIMIT };
    const struct target_config *target = bpf_map_lookup_elem(&targets, &pid);
    if (!target)
        return 0;

    const struct chunk_path *path = &target->chunks;
    __u64 reference = read_user_word(entry + path->entry_continuation) + path->continuation_tail;
    int pieces = 0;
    for (int i = 0; i < SAMPLE_CHUNK_LIMIT; i++) {
        __u64 chunk = read_reference(&target->heap, reference);
        int sent = chunk ? send_chunk(pid, snapshot_id, chunk, MOST_PIECES - pieces) : CHUNK_UNREADABLE;
        if (sent < 0)
            return sent == RING_FULL ? RING_FULL : pieces;
        pieces += sent;
        reference = chunk + path->chunk_parent;
    }
    return pieces;
}
