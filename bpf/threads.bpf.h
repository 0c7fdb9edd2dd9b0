/* A sample needs its thread's ids and the bounds of its stack, and asking the kernel for those takes a
 * search. So they are asked for once, and cached until the thread's sp leaves the bounds. */
#pragma once

#include "bpf/compat.bpf.h"
#include "bpf/sample.h"

/* The inode of hotwalk's pid namespace; 0 for the initial one, whose ids the kernel hands over directly. */
const volatile __u32 pid_namespace;

enum { THREAD_SLOTS = 1 << 14, PID_NAMESPACE_DEPTH = 33, LARGEST_GUESSED_STACK = 64 << 20 };

struct thread_facts {
    __u64 thread_pointer;
    struct address_range stack;
    __u32 kernel_tid;
    __u32 tid;
    __u32 inner_tid;
};

/* Indexed by tid. Threads that share a slot only ask the kernel more often. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, THREAD_SLOTS);
    __type(key, __u32);
    __type(value, struct thread_facts);
} threads SEC(".maps");

static __always_inline struct upid *id_at_level(struct pid *pid, __u32 level)
{
    return (void *)pid + bpf_core_field_offset(struct pid, numbers) +
           (__u64)level * bpf_core_type_size(struct upid);
}

/* Returns 0 for a task outside hotwalk's pid namespace. */
__noinline int visible_id(__u64 pid_address)
{
    struct pid *pid = (struct pid *)pid_address;
    __u32 deepest = BPF_CORE_READ(pid, level);

    for (__u32 level = 0; level <= deepest && level < PID_NAMESPACE_DEPTH; level++) {
        struct upid *id = id_at_level(pid, level);
        if (BPF_CORE_READ(id, ns, ns.inum) == pid_namespace)
            return BPF_CORE_READ(id, nr);
    }
    return 0;
}

static __always_inline __u32 visible_pid(struct task_struct *task, __u32 kernel_pid)
{
    return pid_namespace ? visible_id((__u64)BPF_CORE_READ(task, group_leader, thread_pid)) : kernel_pid;
}

static __always_inline __u32 visible_tid(struct task_struct *task, __u32 kernel_tid)
{
    return pid_namespace ? visible_id((__u64)BPF_CORE_READ(task, thread_pid)) : kernel_tid;
}

static __always_inline bool is_admitted(struct task_struct *task, const struct target_config *target)
{
    return BPF_CORE_READ(task, group_leader, start_time) <= target->admitted_at;
}

/* libc puts the thread pointer just above a thread's frames; above the first thread's lie its arguments and
 * environment. Neither is worth copying. */
static __always_inline void tighten(struct address_range *stack, __u64 sp, __u64 limit)
{
    if (limit >= sp && limit < stack->end)
        stack->end = limit;
}

/* Returns whether the thread had to be asked about: it is new, or its sp has left the known bounds. */
static __always_inline bool learn_thread(struct task_struct *task, struct mm_struct *mm, __u32 kernel_tid,
                                         __u64 sp, struct thread_facts *facts, bool modern)
{
    __u64 thread_pointer = thread_pointer_of(task);
    __u32 index = kernel_tid % THREAD_SLOTS;
    struct thread_facts *slot = bpf_map_lookup_elem(&threads, &index);
    if (!slot)
        return false;

    *facts = *slot;
    if (facts->kernel_tid == kernel_tid && facts->thread_pointer == thread_pointer &&
        sp >= facts->stack.start && sp <= facts->stack.end)
        return false;

    struct pid *pid = BPF_CORE_READ(task, thread_pid);
    struct upid *innermost = id_at_level(pid, BPF_CORE_READ(pid, level));
    facts->thread_pointer = thread_pointer;
    facts->kernel_tid = kernel_tid;
    facts->tid = visible_tid(task, kernel_tid);
    facts->inner_tid = BPF_CORE_READ(innermost, nr);

    /* The search fails while another thread changes the mappings, and when sp has just moved below a stack
     * that has yet to grow. The two limits then serve alone, until it can be tried again. */
    bool found = mm && find_mapping(task, mm, sp, &facts->stack, modern);
    if (!found) {
        facts->stack.start = sp - LARGEST_GUESSED_STACK;
        facts->stack.end = sp + LARGEST_GUESSED_STACK;
    }
    tighten(&facts->stack, sp, thread_pointer);
    tighten(&facts->stack, sp, BPF_CORE_READ(mm, start_stack));
    if (found || !can_find_mapping(modern))
        *slot = *facts;
    return true;
}
