/* The programs. Those that take snapshots come in two forms; compat.bpf.h says why. */
#include "bpf/allocations.bpf.h"
#include "bpf/candidates.bpf.h"
#include "bpf/switches.bpf.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

enum { SAFEPOINT_SYNCHRONIZING = 1 };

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

    if (!begin_moment(&moment, current_task(modern), bpf_get_current_pid_tgid() >> 32) || !has_begun)
        return 0;
    if (duties.watches_safepoints &&
        (__u32)read_user_word(moment.target->safepoint_state) == SAFEPOINT_SYNCHRONIZING)
        moment.flags = SAMPLE_IN_SYNCHRONIZATION;
    /* Userspace finds the slot from a sample. */
    if (!duties.samples_every_tick && !moment.flags && moment.target->thread_slot)
        return 0;
    moment.is_in_kernel = interrupted_kernel(event);
    if (duties.follows_switches)
        note_running(&moment);
    take_snapshot(&moment, event, modern);
    return 0;
}

/* The arguments are: whether it is a preemption, the task that leaves, and the one that comes. */
static __always_inline int follow_switch(struct bpf_raw_tracepoint_args *event, bool modern)
{
    note_arrival((struct task_struct *)event->args[2]);
    note_departure(event, (__u8)event->args[0], modern);
    return 0;
}

/* Before 5.15 a program cannot tell which event ran it, so each of the other events has its own. A
 * tracepoint's program that returned 0 would hide the event from every other listener. */
#define OTHER_EVENT(slot)                                                                                    \
    static __always_inline int count_##slot(struct bpf_perf_event_data *event, bool modern)                  \
    {                                                                                                        \
        return sample_hook(event, CAUSE_OTHER + (slot), interrupted_kernel(event), modern);                  \
    }                                                                                                        \
    static __always_inline int trace_##slot(void *context, bool modern)                                      \
    {                                                                                                        \
        sample_hook(context, CAUSE_OTHER + (slot), true, modern);                                            \
        return 1;                                                                                            \
    }                                                                                                        \
    static __always_inline int probe_##slot(void *context, bool modern)                                      \
    {                                                                                                        \
        return sample_hook(context, CAUSE_OTHER + (slot), false, modern);                                    \
    }                                                                                                        \
    IN_BOTH_FORMS("perf_event", on_counter_##slot, struct bpf_perf_event_data, count_##slot)                 \
    IN_BOTH_FORMS("tracepoint", on_tracepoint_##slot, void, trace_##slot)                                    \
    IN_BOTH_FORMS("uprobe", on_function_##slot, void, probe_##slot)

OTHER_EVENT(0)
OTHER_EVENT(1)
OTHER_EVENT(2)
OTHER_EVENT(3)
IN_BOTH_FORMS("uprobe", on_allocation, struct user_registers, sample_allocation)
IN_BOTH_FORMS("uprobe", on_java_thread_start, struct user_registers, note_java_thread_start)
IN_BOTH_FORMS("uprobe", on_java_thread_exit, struct user_registers, note_java_thread_exit)
IN_BOTH_FORMS("perf_event", on_watchpoint, struct bpf_perf_event_data, sample_watchpoint)
IN_BOTH_FORMS("uprobe", on_exception, struct user_registers, sample_exception)
IN_BOTH_FORMS("perf_event", on_timer, struct bpf_perf_event_data, sample_on_timer)
IN_BOTH_FORMS("raw_tp/sched_switch", on_switch, struct bpf_raw_tracepoint_args, follow_switch)
IN_BOTH_FORMS("iter/task", survey, struct bpf_iter__task, survey_task)

SEC("raw_tp/sched_wakeup")
int on_wakeup(struct bpf_raw_tracepoint_args *event)
{
    note_wakeup((struct task_struct *)event->args[0]);
    return 0;
}

char kernel_name[256];

/* Userspace runs this with an address. Only a modern kernel has the helper. */
SEC("raw_tp")
int name_kernel_function(struct bpf_raw_tracepoint_args *request)
{
    static const char format[] = "%ps";
    __u64 address = request->args[0];

    bpf_snprintf(kernel_name, sizeof(kernel_name), format, &address, sizeof(address));
    return 0;
}

__u32 hotplug_steps;

SEC("raw_tp/cpuhp_exit")
int on_hotplug(void *context)
{
    (void)context;
    __sync_fetch_and_add(&hotplug_steps, 1);
    return 0;
}

/* The arguments are the task that forks and the new one. */
SEC("raw_tp/sched_process_fork")
int on_fork(struct bpf_raw_tracepoint_args *event)
{
    note_fork((struct task_struct *)event->args[0], (struct task_struct *)event->args[1]);
    return 0;
}
