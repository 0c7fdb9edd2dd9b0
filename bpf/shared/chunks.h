/* A virtual thread's older frames stay frozen in a chain of stack chunks in the Java heap. This finds the
 * chain, and the part of each chunk that holds frames. heap.h says who compiles it. */
#pragma once

#include "bpf/shared/heap.h"

struct chunk_frames {
    __u64 start, size; /* the size is 0 in an empty chunk */
};

/* Returns the address of the reference to the youngest chunk. `entry` is the thread's ContinuationEntry. */
SHARED __u64 first_chunk_reference(address_space *memory, const struct chunk_path *path, __u64 entry)
{
    return read_target_word(memory, entry + path->entry_continuation) + path->continuation_tail;
}

/* Returns false if the chunk cannot be read, or makes no sense. */
SHARED bool read_chunk_frames(address_space *memory, const struct chunk_path *path, __u64 chunk,
                              struct chunk_frames *frames)
{
    __u32 sp, bottom;

    if (!read_target(memory, chunk + path->chunk_sp, &sp, sizeof(sp)) ||
        !read_target(memory, chunk + path->chunk_bottom, &bottom, sizeof(bottom)))
        return false;
    frames->start = chunk + path->chunk_words + 8 * ((__u64)sp - WORDS_UNDER_CHUNK_SP);
    frames->size = sp == bottom ? 0 : 8 * ((__u64)bottom - sp + WORDS_UNDER_CHUNK_SP);
    return sp <= bottom && frames->size <= SAMPLE_STACK_LIMIT;
}
