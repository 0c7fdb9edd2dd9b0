/* The programs. Those that take snapshots come in two forms; compat.bpf.h says why. */
#include "bpf/switches.bpf.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

#define IN_BOTH_FORMS(section, name, context_type, body)                                                     \
    SEC(section) int name(context_type *context)                                                             \
    {                                                                                                        \
        return body(context, true);                                                                          \
    }                                                                                                        \
    SEC(section) int name##_legacy(context_type *context)                                                    \
    {                                                                                                        \
        return body(context, false);                                                                         \
    }

static __always_inline int sample_on_timer(struct bpf_perf_event_data *event, bool modern)
{
    struct moment moment;

    if (begin_moment(&moment, current_task(modern), bpf_get_current_pid_tgid() >> 32) && !is_peeking) {
        moment.is_in_kernel = interrupted_kernel(event);
        if (follows_switches)
            update_totals(&moment);
        take_snapshot(&moment, event, modern);
    }
    return 0;
}

/* The arguments are: whether it is a preemption, the task that leaves, and the one that comes. */
static __always_inline int follow_switch(struct bpf_raw_tracepoint_args *event, bool modern)
{
    note_arrival((struct task_struct *)event->args[2]);
    note_departure(event, (__u8)event->args[0], modern);
    return 0;
}

IN_BOTH_FORMS("perf_event", on_timer, struct bpf_perf_event_data, sample_on_timer)
IN_BOTH_FORMS("raw_tp/sched_switch", on_switch, struct bpf_raw_tracepoint_args, follow_switch)
IN_BOTH_FORMS("iter/task", survey, struct bpf_iter__task, survey_task)

SEC("raw_tp/sched_wakeup")
int on_wakeup(struct bpf_raw_tracepoint_args *event)
{
    note_wakeup((struct task_struct *)event->args[0]);
    return 0;
}
