/* A thread that waits for a lock leaves the CPU, so the scheduler's events show every wait and the JVM needs
 * no probe. This reads the lock as the thread leaves. For `lock-owner` it also lists the waiters, so that
 * each later sample can say who owns their locks at that instant. */
#pragma once

#include "bpf/targets.bpf.h"

#include "bpf/shared/locks.h"

/* Threads that share a slot hide each other, but any one of a lock's waiters leads to its owner. */
struct waiter waiters[WAITER_SLOTS];

/* Global so that the verifier does not follow each outcome through the caller. */
__noinline int is_idle_class(__u32 pid, __u64 klass)
{
    const struct target_config *target = bpf_map_lookup_elem(&targets, &pid);

    for (int i = 0; target && i < IDLE_CLASSES; i++)
        if (target->locks.idle_classes[i] == klass)
            return 1;
    return 0;
}

static __always_inline void find_lock_wait(struct lock_wait *wait, const struct target_config *target,
                                           __u32 pid, __u64 jvm_thread)
{
    if (jvm_thread && !read_lock_wait(CURRENT_PROCESS, target, jvm_thread, wait) && wait->address &&
        is_idle_class(pid, wait->klass))
        wait->address = 0;
}

static __always_inline void add_waiter(__u32 pid, __u32 tid, __u64 jvm_thread)
{
    waiters[tid % WAITER_SLOTS] = (struct waiter){pid, tid, jvm_thread};
}

static __always_inline void remove_waiter(__u32 tid)
{
    struct waiter *waiter = &waiters[tid % WAITER_SLOTS];

    if (waiter->tid == tid)
        waiter->jvm_thread = 0;
}

/* The next two are global so that the verifier checks each once. */

__noinline int send_owner(__u32 pid, __u64 time, __u32 slot)
{
    const struct waiter *waiter = &waiters[slot % WAITER_SLOTS];
    __u64 jvm_thread = waiter->jvm_thread;

    if (!jvm_thread || waiter->pid != pid)
        return 0;
    const struct target_config *target = bpf_map_lookup_elem(&targets, &pid);
    struct thread_event *event = target ? begin_thread_event(RECORD_OWNER, time, pid, waiter->tid) : NULL;
    if (event) {
        event->owner = read_lock_owner(CURRENT_PROCESS, target, jvm_thread);
        bpf_ringbuf_submit(event, BPF_RB_NO_WAKEUP);
    }
    return 0;
}

__noinline int send_owners(__u32 pid, __u64 time)
{
    for (__u32 slot = 0; slot < WAITER_SLOTS; slot++)
        send_owner(pid, time, slot);
    return 0;
}
