/* A thread's registers and stack change as soon as it goes on, and it waits for as long as BPF runs. So BPF
 * walks nothing: it copies all that a walk will need into the ring. Each program begins a draft, adds what
 * its event knows, and hands that to take_snapshot. */
#pragma once

#include "bpf/chunks.bpf.h"
#include "bpf/locks.bpf.h"
#include "bpf/thinning.bpf.h"
#include "bpf/threads.bpf.h"
#include "bpf/uprobes.bpf.h"

/* What is known before a sample has room in the ring. */
struct draft {
    struct task_struct *task;
    struct target_config *target;
    const struct user_registers *registers;
    struct thread_facts thread;
    __u64 unreported;
    struct lock_wait wait;
    __u64 amount, klass;
    const struct object_hint *hint;
    __u64 time;
    __u64 snapshot_id;
    __u32 piece_count;
    __u64 jvm_thread;
    __u64 stack_start, stack_size;
    __u32 pid;
    __u32 flags;
    __u32 wake;
    __u32 cause, weight;
    bool is_in_kernel;
};

/* Sends the frames that live outside the stack. Returns how many pieces that took, or RING_FULL.
 * The collector's threads are no JavaThreads, and have other things at these offsets. */
__noinline int send_detached_frames(__u32 pid, __u64 snapshot_id, __u64 jvm_thread, __u64 sp)
{
    const struct target_config *target = bpf_map_lookup_elem(&targets, &pid);
    if (!target)
        return 0;

    __u64 array = read_user_word(jvm_thread + target->vframe_array_field);
    int for_array =
        array ? send_region(snapshot_id, REGION_VFRAME_ARRAY, array, target->vframe_array_size) : 0;

    __u64 entry = target->chunks.thread_entry ? read_user_word(jvm_thread + target->chunks.thread_entry) : 0;
    int for_chunks = entry - sp > SAMPLE_STACK_LIMIT ? 0 : send_chunks(pid, snapshot_id, entry);
    return for_array < 0 || for_chunks < 0 ? RING_FULL : for_array + for_chunks;
}

/* Takes the result of sending pieces. Returns false if the ring was full. */
static __always_inline bool note_pieces(struct draft *draft, int sent)
{
    draft->piece_count += sent;
    return sent >= 0;
}

static __always_inline void copy_jvm_thread(struct sample *sample, const struct target_config *target,
                                            __u64 jvm_thread)
{
    __u64 size = target->window_size;

    barrier_var(size);
    if (size > sizeof(sample->thread_window) || !jvm_thread ||
        bpf_probe_read_user(sample->thread_window, size, (void *)jvm_thread + target->window_offset))
        jvm_thread = 0;
    sample->jvm_thread = jvm_thread;
}

/* Returns whether a collection or a sweep has begun since the last sample. It may free the code that waiting
 * samples point into, so they should be walked now. */
static __always_inline bool copy_counters(struct sample *sample, struct target_config *target)
{
    bool has_moved = false;

    for (int i = 0; i < SAMPLE_COUNTERS; i++) {
        sample->counters[i] = 0;
        if (target->counter_addresses[i])
            bpf_probe_read_user(&sample->counters[i], sizeof(__u32), (void *)target->counter_addresses[i]);
        if (sample->counters[i] != target->last_counters[i]) {
            target->last_counters[i] = sample->counters[i];
            has_moved |= i != COUNTER_COLLECTIONS || target->flags & WAKE_ON_COLLECTION;
        }
    }
    return has_moved;
}

static __always_inline void set_kernel_frame_count(struct sample *sample, long bytes)
{
    sample->kernel_frame_count = bytes > 0 ? (__u64)bytes / 8 : 0;
}

/* Fills in all that comes from the kernel's own memory, but for its stack. */
static __always_inline void fill_from_kernel(struct sample *sample, const struct draft *draft)
{
    struct task_struct *task = draft->task;

    fill_header(&sample->header, RECORD_SAMPLE, draft->time);
    sample->unreported = draft->unreported;
    sample->snapshot_id = draft->snapshot_id;
    sample->piece_count = draft->piece_count;
    sample->cause = draft->cause;
    sample->weight = draft->weight;
    sample->amount = draft->amount;
    sample->klass = draft->klass;
    sample->wait = draft->wait;
    sample->pid = draft->pid;
    sample->tid = draft->thread.tid;
    sample->kernel_tid = draft->thread.kernel_tid;
    sample->inner_tid = draft->thread.inner_tid;
    sample->flags = draft->flags;
    sample->exec_id = BPF_CORE_READ(task, self_exec_id);
    sample->thread_pointer = draft->thread.thread_pointer;
    sample->stack_start = draft->stack_start;
    sample->stack_top = draft->thread.stack.end;
    BPF_CORE_READ_INTO(&sample->comm, task, comm);
    bpf_probe_read_kernel(sample->registers, sizeof(*draft->registers), draft->registers);
}

static __always_inline void fill_and_submit(struct sample *sample, const struct draft *draft, void *context)
{
    fill_from_kernel(sample, draft);
    copy_probe_effects(sample, draft->task, draft->is_in_kernel);
    copy_jvm_thread(sample, draft->target, draft->jvm_thread);
    if (draft->hint)
        bpf_probe_read_kernel(&sample->hint, sizeof(sample->hint), draft->hint);
    if (settings.follows_owners)
        read_owner_keys(CURRENT_PROCESS, draft->target, draft->jvm_thread, &sample->owner_keys);
    set_kernel_frame_count(sample, draft->is_in_kernel ? bpf_get_stack(context, sample->kernel_frames,
                                                                       sizeof(sample->kernel_frames), 0)
                                                       : 0);

    /* Userspace drains on a timer, and is woken early when a quarter of the ring is waiting. */
    bool wake = copy_counters(sample, draft->target) || draft->wake ||
                bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) > ring_size / 4;
    bpf_ringbuf_submit(sample, wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

/* An older verifier forgets a bound when the compiler keeps the value on the stack across a call. */
static __always_inline __u64 bounded_again(__u64 size, __u64 limit)
{
    barrier_var(size);
    return size < limit ? size : limit;
}

/* The ring only reserves constant sizes, so a stack travels in the smallest class that holds it. */
#define RESERVE_AND_COPY_IF_WITHIN(capacity)                                                                 \
    if (size <= (capacity)) {                                                                                \
        sample = bpf_ringbuf_reserve(&ring, sizeof(*sample) + (capacity), 0);                                \
        if (!sample)                                                                                         \
            return count_lost();                                                                             \
        failed =                                                                                             \
            bpf_probe_read_user(sample->stack, bounded_again(size, capacity), (void *)draft->stack_start);   \
        goto copied;                                                                                         \
    }

/* Each reservation is tested for NULL once, where it is made: older verifiers take a second test to mean that
 * it can still be NULL, and report a leak. */
static __always_inline bool send_sample(struct draft *draft, void *context)
{
    __u64 size = draft->stack_size;
    struct sample *sample;
    long failed;

    barrier_var(size);
    RESERVE_AND_COPY_IF_WITHIN(4 << 10)
    RESERVE_AND_COPY_IF_WITHIN(8 << 10)
    RESERVE_AND_COPY_IF_WITHIN(16 << 10)
    RESERVE_AND_COPY_IF_WITHIN(32 << 10)
    RESERVE_AND_COPY_IF_WITHIN(64 << 10)
    RESERVE_AND_COPY_IF_WITHIN(128 << 10)
    goto in_pieces;

copied:
    if (!failed)
        goto whole;
    /* One page that is not resident fails the whole copy. */
    bpf_ringbuf_discard(sample, BPF_RB_NO_WAKEUP);

in_pieces:
    if (!note_pieces(draft, send_region(draft->snapshot_id, REGION_STACK, draft->stack_start, size)) ||
        !(sample = bpf_ringbuf_reserve(&ring, sizeof(*sample), 0)))
        return count_lost();
    size = 0;

whole:
    sample->stack_size = size;
    fill_and_submit(sample, draft, context);
    return true;
}

/* Every program's first act. Returns whether the task belongs to a target. */
static __always_inline bool begin_draft(struct draft *draft, struct task_struct *task, __u32 kernel_pid)
{
    __u32 pid = visible_pid(task, kernel_pid);
    struct target_config *target = bpf_map_lookup_elem(&targets, &pid);

    if (!target || !is_admitted(task, target))
        return false;
    *draft = (struct draft){.task = task,
                            .target = target,
                            .time = bpf_ktime_get_ns(),
                            .pid = pid,
                            .weight = 1,
                            .wake = target->flags & WAKE_ON_EVERY_SAMPLE};
    return true;
}

static __always_inline void locate_stack(struct draft *draft, __u32 kernel_tid, bool modern)
{
    struct task_struct *task = draft->task;
    struct mm_struct *mm = BPF_CORE_READ(task, mm);
    __u64 sp;

    draft->registers = user_registers_of(task, modern);
    bpf_probe_read_kernel(&sp, sizeof(sp), &draft->registers->sp);
    if (learn_thread(task, mm, kernel_tid, sp, &draft->thread, modern))
        draft->wake |= draft->target->flags & WAKE_ON_NEW_THREAD;

    draft->flags |= !mm ? SAMPLE_EXITING : !sp ? SAMPLE_KERNEL_ONLY : 0;
    draft->stack_start = sp - BYTES_BELOW_SP;
    __u64 size = draft->flags & SAMPLE_WITHOUT_STACK ? 0 : draft->thread.stack.end - draft->stack_start;
    draft->stack_size = size < SAMPLE_STACK_LIMIT ? size : SAMPLE_STACK_LIMIT;
}

/* For the current thread. It stays 0 if that is none of the JVM's, or userspace has yet to find the slot. */
static __always_inline void find_jvm_thread(struct draft *draft)
{
    if (!draft->jvm_thread && draft->target->thread_slot)
        draft->jvm_thread = read_user_word(thread_pointer_of(draft->task) + draft->target->thread_slot);
}

/* Draws by the draft's weight, which grows while userspace falls behind. Returns whether a sample was
 * sent. */
static __always_inline bool take_snapshot(struct draft *draft, void *context, bool modern)
{
    if (!draw_under_pressure(&draft->weight))
        return false;
    locate_stack(draft, bpf_get_current_pid_tgid(), modern);
    if (draft->flags & SAMPLE_WITHOUT_STACK)
        draft->jvm_thread = 0;
    else
        find_jvm_thread(draft);
    if (settings.follows_owners)
        send_owners(draft->pid, draft->time);
    /* The time alone may not tell two snapshots apart, where the clock is coarse. */
    draft->snapshot_id = draft->time << 32 | bpf_get_prandom_u32();
    if (draft->jvm_thread && !note_pieces(draft, send_detached_frames(draft->pid, draft->snapshot_id,
                                                                      draft->jvm_thread, draft->stack_start)))
        return count_lost();
    return send_sample(draft, context);
}
