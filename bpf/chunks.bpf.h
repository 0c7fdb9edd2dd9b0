/* A virtual thread's older frames are frozen in the Java heap. The collector moves them and the next yield
 * overwrites them, so userspace could not read them later. They are copied with the sample, as pieces. */
#pragma once

#include "bpf/targets.bpf.h"

#include "bpf/shared/chunks.h"

enum { CHUNK_UNREADABLE = RING_FULL - 1 };

/* Global so that the verifier checks it once, and not for each turn of the loop. Returns how many pieces it
 * has sent, and sends none if there would be more than `most_pieces`. */
__noinline int send_chunk(__u32 pid, __u64 snapshot_id, __u64 chunk, __u64 most_pieces)
{
    const struct target_config *target = bpf_map_lookup_elem(&targets, &pid);
    struct chunk_frames frames;

    if (!target || !read_chunk_frames(CURRENT_PROCESS, &target->chunks, chunk, &frames))
        return CHUNK_UNREADABLE;
    if (!frames.size)
        return 0;

    __u64 pieces = count_pieces(frames.start, frames.size);
    if (pieces > most_pieces)
        return CHUNK_UNREADABLE;
    /* The chain must end at a chunk with a hole, or the walk would go on past frames that it has not seen. */
    int sent = send_region(snapshot_id, REGION_CHUNK, frames.start, frames.size);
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
    __u64 reference = first_chunk_reference(CURRENT_PROCESS, path, entry);
    int pieces = 0;
    for (int i = 0; i < SAMPLE_CHUNK_LIMIT; i++) {
        __u64 chunk = read_reference(CURRENT_PROCESS, &target->heap, reference);
        int sent = chunk ? send_chunk(pid, snapshot_id, chunk, MOST_PIECES - pieces) : CHUNK_UNREADABLE;
        if (sent < 0)
            return sent == RING_FULL ? RING_FULL : pieces;
        pieces += sent;
        reference = chunk + path->chunk_parent;
    }
    return pieces;
}
