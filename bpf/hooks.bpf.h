/* Samples exceptions and the events that the user names. The draw comes before the copy, so a storm costs
 * little more than its traps. */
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

static __always_inline bool begin_hook(struct moment *moment, __u32 cause, bool modern)
{
    if (!begin_moment(moment, current_task(modern), bpf_get_current_pid_tgid() >> 32))
        return false;
    moment->cause = cause;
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
    __u64 interval = duties.paces[hook].interval;
    if (stream->window != time >> THINNING_WINDOW_SHIFT) {
        stream->window = time >> THINNING_WINDOW_SHIFT;
        stream->samples = 0;
        if (stream->stride.length != interval)
            begin_stride(&stream->stride, interval, 0);
    }
    __u64 level = stream->samples / duties.paces[hook].samples_per_stride;
    /* A probe may be preempted by another, so it works on a copy. */
    struct stride stride = stream->stride;
    stream->drawn = pass_strides(&stride, amount,
                                 interval << 2 * (level < LAST_STRIDE_LEVEL ? level : LAST_STRIDE_LEVEL));
    stream->stride = stride;
    stream->samples += stream->drawn != 0;
    return stream->drawn != 0;
}

static __always_inline bool draw(struct moment *moment, __u64 amount)
{
    __u32 hook = moment->cause - CAUSE_ALLOCATION;
    const struct hook_stream *stream =
        pass_hook(hook, moment->time, amount) ? bpf_map_lookup_elem(&hook_streams, &hook) : NULL;

    moment->amount = stream ? stream->drawn : 0;
    return moment->amount;
}

/* The second argument is a handle of the Throwable. */
static __always_inline int sample_exception(struct user_registers *registers, bool modern)
{
    struct moment moment;

    if (!begin_hook(&moment, CAUSE_EXCEPTION, modern) || !draw(&moment, 1))
        return 0;
    moment.klass = read_class(&moment.target->heap, read_user_word(argument_of(registers, 1)));
    take_snapshot(&moment, registers, modern);
    return 0;
}

static __always_inline int sample_other(void *context, __u32 cause, bool is_in_kernel, bool modern)
{
    struct moment moment;

    if (!begin_hook(&moment, cause, modern) || !draw(&moment, duties.paces[cause - CAUSE_ALLOCATION].amount))
        return 0;
    moment.is_in_kernel = is_in_kernel;
    take_snapshot(&moment, context, modern);
    return 0;
}

/* These two keep the many programs for other events small. */

static __noinline int sample_other_modern(void *context, __u32 cause, __u32 is_in_kernel)
{
    return sample_other(context, cause, is_in_kernel, true);
}

static __noinline int sample_other_legacy(void *context, __u32 cause, __u32 is_in_kernel)
{
    return sample_other(context, cause, is_in_kernel, false);
}

static __always_inline int sample_hook(void *context, __u32 cause, bool is_in_kernel, bool modern)
{
    return (modern ? sample_other_modern : sample_other_legacy)(context, cause, is_in_kernel);
}
