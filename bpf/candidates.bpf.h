/* Some recordings take in JVMs as they start, and polling /proc for them would be slow and costly. A JVM
 * starts a thread right after it is loaded. So BPF reports each process that starts a thread and is not known
 * to be a JVM, once, and userspace has a look at it. */
#pragma once

#include "bpf/targets.bpf.h"
#include "bpf/threads.bpf.h"

/* The processes that userspace has been told of. It takes one out when it wants to hear of it again. */
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, RESIZED_WHEN_USED);
    __type(key, __u32);
    __type(value, __u32);
} candidates SEC(".maps");

static __always_inline void note_fork(struct task_struct *parent, struct task_struct *child)
{
    __u32 kernel_pid = BPF_CORE_READ(parent, tgid);

    if (BPF_CORE_READ(child, tgid) != kernel_pid)
        return;
    __u32 pid = visible_pid(parent, kernel_pid);
    const struct target_config *target = bpf_map_lookup_elem(&targets, &pid);
    if (!pid || (target && target->thread_slot && is_admitted(parent, target)) ||
        bpf_map_update_elem(&candidates, &pid, &pid, BPF_NOEXIST))
        return;

    struct thread_event *event = begin_thread_event(RECORD_CANDIDATE, bpf_ktime_get_ns(), pid, 0);
    if (event)
        bpf_ringbuf_submit(event, BPF_RB_FORCE_WAKEUP);
    else
        bpf_map_delete_elem(&candidates, &pid);
}
