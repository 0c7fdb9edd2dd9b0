/* A hook is a probe, tracepoint or counter whose calls belong to one event alone. They can come millions of
 * times a second, so only some are sampled, each for the amount that it stands for. The draw comes before the
 * copy, so a storm costs little more than its traps. A hook's number is its event's place in the
 * recording. */
#pragma once

#include "bpf/snapshot.bpf.h"
#include "bpf/strides.bpf.h"

/* In a storm the strides grow fourfold, up to this many times. */
enum { LAST_STRIDE_LEVEL = 5 };

/* What passes one hook on one CPU. */
struct hook_stream {
    __u64 window, samples;
    struct stride stride;
    __u64 drawn;
};

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, HOOK_COUNT);
    __type(key, __u32);
    __type(value, struct hook_stream);
} hook_streams SEC(".maps");

static __always_inline bool begin_hook(struct draft *draft, __u32 hook, bool modern)
{
    if (!begin_draft(draft, current_task(modern), bpf_get_current_pid_tgid() >> 32))
        return false;
    draft->cause = CAUSE_HOOK + hook;
    return true;
}

/* Returns whether this call is drawn, and sets what it stands for in the stream. Global so that the verifier
 * does not follow each outcome through the caller. */
__noinline int pass_hook(__u64 hook, __u64 time, __u64 amount)
{
    __u32 key = hook;
    struct hook_stream *stream = bpf_map_lookup_elem(&hook_streams, &key);

    barrier_var(hook);
    if (!stream || hook >= HOOK_COUNT)
        return 0;
    __u64 interval = settings.hook_rates[hook].interval;
    if (stream->window != time >> THINNING_WINDOW_SHIFT) {
        stream->window = time >> THINNING_WINDOW_SHIFT;
        stream->samples = 0;
        if (stream->stride.length != interval)
            begin_stride(&stream->stride, interval, 0);
    }
    __u64 level = stream->samples / settings.hook_rates[hook].samples_per_stride;
    /* A probe may be preempted by another, so it works on a copy. */
    struct stride stride = stream->stride;
    stream->drawn = pass_strides(&stride, amount,
                                 interval << 2 * (level < LAST_STRIDE_LEVEL ? level : LAST_STRIDE_LEVEL));
    stream->stride = stride;
    stream->samples += stream->drawn != 0;
    return stream->drawn != 0;
}

static __always_inline bool draw(struct draft *draft, __u64 amount)
{
    __u32 hook = draft->cause - CAUSE_HOOK;
    const struct hook_stream *stream =
        pass_hook(hook, draft->time, amount) ? bpf_map_lookup_elem(&hook_streams, &hook) : NULL;

    draft->amount = stream ? stream->drawn : 0;
    return draft->amount;
}
