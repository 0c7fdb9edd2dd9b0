/* Finds the lock that a thread waits for, and that lock's owner. A thread waits either for a monitor, which
 * its JavaThread names, or parked on the object that its Thread has as its blocker. heap.h says who compiles
 * this. */
#pragma once

#include "bpf/shared/heap.h"

SHARED __u64 read_blocker(address_space *memory, const struct target_config *target, __u64 jvm_thread)
{
    __u64 thread = read_root(memory, &target->heap, jvm_thread + target->locks.thread_object);
    return thread ? read_reference(memory, &target->heap, thread + target->locks.park_blocker) : 0;
}

/* Returns whether the wait is for a monitor. The collector's threads have other things at these offsets, so
 * the thread's stack has the last word. */
SHARED bool read_lock_wait(address_space *memory, const struct target_config *target, __u64 jvm_thread,
                           struct lock_wait *wait)
{
    __u64 monitor = read_target_word(memory, jvm_thread + target->locks.pending_monitor);
    __u64 object = monitor ? read_root(memory, &target->heap, monitor + target->locks.monitor_object)
                           : read_blocker(memory, target, jvm_thread);

    wait->klass = read_class(memory, &target->heap, object);
    if (object)
        wait->address = monitor ? monitor : object;
    return monitor;
}

/* Returns the owner's JavaThread, an address in its stack or one of its owner_keys; 0 if there is no
 * owner. */
SHARED __u64 read_lock_owner(address_space *memory, const struct target_config *target, __u64 waiter)
{
    const struct lock_path *path = &target->locks;
    __u64 monitor = read_target_word(memory, waiter + path->pending_monitor);

    if (!monitor) {
        __u64 blocker = read_blocker(memory, target, waiter);
        __u64 thread = read_reference(memory, &target->heap, blocker + path->exclusive_owner);
        return read_target_word(memory, thread + path->java_id);
    }
    __u64 owner = read_target_word(memory, monitor + path->monitor_owner);
    if (owner != ANONYMOUS_OWNER)
        return owner;
    owner = path->stack_locker ? read_target_word(memory, monitor + path->stack_locker) : 0;
    return owner ? owner : read_root(memory, &target->heap, monitor + path->monitor_object);
}

SHARED void read_owner_keys(address_space *memory, const struct target_config *target, __u64 jvm_thread,
                            struct owner_keys *keys)
{
    const struct lock_path *path = &target->locks;
    /* The top is an offset in the thread. */
    __u64 size = (__u32)read_target_word(memory, jvm_thread + path->lock_stack_top) - (__u64)path->lock_stack;
    __u64 thread = read_root(memory, &target->heap, jvm_thread + path->thread_object);

    *keys = (struct owner_keys){.java_id = read_target_word(memory, thread + path->java_id)};
    /* The verifier must see the bound on the very register that is passed. */
    __asm__ volatile("" : "+r"(size));
    if (size <= sizeof(keys->locked_objects) && path->lock_stack)
        read_target(memory, jvm_thread + path->lock_stack, keys->locked_objects, size);
}
