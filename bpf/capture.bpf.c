/* The programs that serve every recording. The Makefile puts each file in events/ before this one, so that
 * all are one BPF object. */
#include "bpf/candidates.bpf.h"
#include "bpf/pauses.bpf.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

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
