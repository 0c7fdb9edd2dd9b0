/* Samples the events that the user names as perf does: counters, tracepoints and libraries' functions. Each
 * takes one of a few slots. */
#pragma once

#include "bpf/hooks.bpf.h"

const volatile __u32 perf_hooks[PERF_SLOTS];
/* How many events one call stands for; 0 in a free slot */
const volatile __u32 perf_amounts[PERF_SLOTS];

static __always_inline int sample_perf_event(void *context, __u32 hook, __u32 amount, bool is_in_kernel,
                                             bool modern)
{
    struct draft draft;

    if (!begin_hook(&draft, hook, modern) || !draw(&draft, amount))
        return 0;
    draft.is_in_kernel = is_in_kernel;
    take_snapshot(&draft, context, modern);
    return 0;
}

/* These two keep the many programs below small. */

static __noinline int sample_perf_modern(void *context, __u32 hook, __u32 amount, __u32 is_in_kernel)
{
    return sample_perf_event(context, hook, amount, is_in_kernel, true);
}

static __noinline int sample_perf_legacy(void *context, __u32 hook, __u32 amount, __u32 is_in_kernel)
{
    return sample_perf_event(context, hook, amount, is_in_kernel, false);
}

static __always_inline int sample_slot(void *context, __u32 slot, bool is_in_kernel, bool modern)
{
    return (modern ? sample_perf_modern : sample_perf_legacy)(context, perf_hooks[slot], perf_amounts[slot],
                                                              is_in_kernel);
}

/* Before 5.15 a program cannot tell which event ran it, so each slot has its own. A
 * tracepoint's program that returned 0 would hide the event from every other listener. */
#define PERF_SLOT(slot)                                                                                      \
    static __always_inline int count_##slot(struct bpf_perf_event_data *event, bool modern)                  \
    {                                                                                                        \
        return sample_slot(event, slot, interrupted_kernel(event), modern);                                  \
    }                                                                                                        \
    static __always_inline int trace_##slot(void *context, bool modern)                                      \
    {                                                                                                        \
        sample_slot(context, slot, true, modern);                                                            \
        return 1;                                                                                            \
    }                                                                                                        \
    static __always_inline int probe_##slot(void *context, bool modern)                                      \
    {                                                                                                        \
        return sample_slot(context, slot, false, modern);                                                    \
    }                                                                                                        \
    IN_BOTH_FORMS("perf_event", on_counter_##slot, struct bpf_perf_event_data, count_##slot)                 \
    IN_BOTH_FORMS("tracepoint", on_tracepoint_##slot, void, trace_##slot)                                    \
    IN_BOTH_FORMS("uprobe", on_function_##slot, void, probe_##slot)

PERF_SLOT(0)
PERF_SLOT(1)
PERF_SLOT(2)
PERF_SLOT(3)
