/* Reads which lock a thread waits for, and who owns it. A thread that waits leaves the CPU, so the
 * scheduler's events serve and the JVM needs no probe. */
#pragma once

#include "bpf/heap.bpf.h"

/* Threads that share a slot hide each other, but any one of a lock's waiters leads to its owner. */
struct waiter waiters[WAITER_SLOTS];

static __always_inline __u64 read_blocker(const struct target_config *target, __u64 jvm_thread)
{
    __u64 thread = read_root(&target->heap, jvm_thread + target->locks.thread_object);
    return thread ? read_reference(&target->heap, thread + target->locks.park_blocker) : 0;
}

/* Global so that the verifier does not follow each outcome through the caller. */
__noinline int is_idle_class(__u32 pid, __u64 klass)
{
    const struct target_config *target = bpf_map_lookup_elem(&targets, &pid);

    for (int i = 0; target && i < IDLE_CLASSES; i++)
        if (target->locks.idle_classes[i] == klass)
            return 1;
    return 0;
}

/* The collector's threads have other things at these offsets, so userspace has the last word. */
static __always_inline void find_lock_wait(struct lock_wait *wait, const struct target_config *target,
                                           __u32 pid, __u64 jvm_thread)
{
    if (!jvm_thread)
        return;
    __u64 monitor = read_user_word(jvm_thread + target->locks.pending_monitor);
    __u64 object = monitor ? read_root(&target->heap, monitor + target->locks.monitor_object)
                           : read_blocker(target, jvm_thread);
    wait->klass = read_class(&target->heap, object);
    if (object && (monitor || !is_idle_class(pid, wait->klass)))
        wait->address = monitor ? monitor : object;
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

static __always_inline __u64 read_owner(const struct target_config *target, __u64 waiter)
{
    const struct lock_path *path = &target->locks;
    __u64 monitor = read_user_word(waiter + path->pending_monitor);

    if (!monitor) {
        __u64 thread = read_reference(&target->heap, read_blocker(target, waiter) + path->exclusive_owner);
        return read_user_word(thread + path->java_id);
    }
    __u64 owner = read_user_word(monitor + path->monitor_owner);
    if (owner != ANONYMOUS_OWNER)
        return owner;
    owner = path->stack_locker ? read_user_word(monitor + path->stack_locker) : 0;
    return owner ? owner : read_root(&target->heap, monitor + path->monitor_object);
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
        event->owner = read_owner(target, jvm_thread);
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

static __always_inline void copy_owner_keys(struct owner_keys *keys, const struct target_config *target,
                                            __u64 jvm_thread)
{
    const struct lock_path *path = &target->locks;
    /* The top is an offset in the thread. */
    __u64 size = (__u32)read_user_word(jvm_thread + path->lock_stack_top) - (__u64)path->lock_stack;

    *keys =
        (struct owner_keys){.java_id = read_user_word(
                                read_root(&target->heap, jvm_thread + path->thread_object) + path->java_id)};
    barrier_var(size);
    if (size <= sizeof(keys->locked_objects) && path->lock_stack)
        bpf_probe_read_user(keys->locked_objects, size, (void *)jvm_thread + path->lock_stack);
}
