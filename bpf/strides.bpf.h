/* Draws from a stream of bytes or events. The stream is cut into strides, and one place is picked by chance
 * in each. So every byte or event has the same chance, whatever their pattern, and yet the sum is exact to a
 * stride. */
#pragma once

#include "bpf/registers.bpf.h"

/* The next pick, and the stride that it lies in. */
struct stride {
    __u64 length;
    __u64 before_pick; /* how much of the stream must pass before it */
    __u64 from_pick;   /* to the stride's end */
};

/* For a stride that begins after `distance` more of the stream. */
static __always_inline void begin_stride(struct stride *stride, __u64 length, __u64 distance)
{
    __u64 pick = ((__u64)bpf_get_prandom_u32() << 32 | bpf_get_prandom_u32()) % length;

    *stride = (struct stride){length, distance + pick, length - pick};
}

/* Lets so much of the stream pass, and returns the sum of the strides whose picks lay in it. The strides that
 * it has to begin get `next_length`. */
static __always_inline __u64 pass_strides(struct stride *stride, __u64 amount, __u64 next_length)
{
    __u64 drawn = 0;

    /* The stream may also reach the pick of the last stride that it enters. */
    for (int i = 0; i < 2 && amount > stride->before_pick; i++) {
        __u64 end = stride->before_pick + stride->from_pick;
        __u64 skipped = amount > end ? (amount - end) / next_length * next_length : 0;
        drawn += stride->length + skipped;
        begin_stride(stride, next_length, end + skipped);
    }
    stride->before_pick -= amount;
    return drawn;
}
