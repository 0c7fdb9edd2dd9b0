/* Takes a snapshot of the current thread. The thread waits while this runs, so it only copies. */
#include "bpf/chunks.bpf.h"
#include "bpf/threads.bpf.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

/* Userspace drains on a timer. It is woken early when this many bytes are waiting. */
const volatile __u64 wake_threshold;

__u64 lost_samples;

/* The ring only reserves constant sizes, so a stack travels in the smallest class that holds it. */
#define RESERVE_AND_COPY_IF_WITHIN(capacity)                                                                 \
    if (size <= (capacity)) {                                                                                \
        sample = bpf_ringbuf_reserve(&ring, sizeof(*sample) + (capacity), 0);                                \
        if (!sample)                                                                                         \
            return NULL;                                                                                     \
        failed = bpf_probe_read_user(sample->stack, size, (void *)start);                                    \
        goto copied;                                                                                         \
    }

/* Returns a reserved sample whose stack is inside it or has gone ahead in pieces; NULL if the ring is full.
 */
static __always_inline struct sample *reserve_with_stack(__u64 time, __u64 start, __u64 size)
{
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
    sample->stack_size = size;
    if (!failed)
        return sample;
    /* One page that is not resident fails the whole copy. */
    bpf_ringbuf_discard(sample, BPF_RB_NO_WAKEUP);

in_pieces:
    if (!send_region(time, REGION_STACK, start, size))
        return NULL;
    sample = bpf_ringbuf_reserve(&ring, sizeof(*sample), 0);
    if (sample)
        sample->stack_size = 0;
    return sample;
}

/* Sends the frames that live outside the stack. Returns 0 if the ring is full.
 * The collector's threads are no JavaThreads, and have other things at these offsets. */
__noinline int send_detached_frames(__u32 pid, __u64 time, __u64 jvm_thread, __u64 sp)
{
    const struct target_config *target = bpf_map_lookup_elem(&targets, &pid);
    if (!target)
        return 1;

    __u64 array = read_user_word(jvm_thread + target->vframe_array_field);
    if (array && !send_region(time, REGION_VFRAME_ARRAY, array, target->vframe_array_size))
        return 0;

    __u64 entry = target->chunks.thread_entry ? read_user_word(jvm_thread + target->chunks.thread_entry) : 0;
    return entry - sp > SAMPLE_STACK_LIMIT || send_chunks(pid, time, entry);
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

/* Returns whether a collection has begun since the last sample. It may unload the code that waiting samples
 * point into, so they should be walked now. */
static __always_inline bool copy_collections(struct sample *sample, struct target_config *target)
{
    sample->has_collections =
        target->collections_address && !bpf_probe_read_user(&sample->collections, sizeof(sample->collections),
                                                            (void *)target->collections_address);
    if (!sample->has_collections || sample->collections == target->last_collections)
        return false;
    target->last_collections = sample->collections;
    return true;
}

static __always_inline void copy_kernel_stack(struct sample *sample, struct bpf_perf_event_data *event)
{
    long bytes = 0;

    if (interrupted_kernel(event))
        bytes = bpf_get_stack(event, sample->kernel_frames, sizeof(sample->kernel_frames), 0);
    sample->kernel_frame_count = bytes > 0 ? (__u64)bytes / 8 : 0;
}

static __always_inline int take_snapshot(struct bpf_perf_event_data *event, bool modern)
{
    struct task_struct *task = (void *)bpf_get_current_task();
    __u64 kernel_ids = bpf_get_current_pid_tgid();
    __u32 pid = visible_pid(task, kernel_ids);
    struct target_config *target = bpf_map_lookup_elem(&targets, &pid);
    if (!target)
        return 0;

    __u64 time = bpf_ktime_get_ns();
    const struct user_registers *registers = user_registers_of(task, modern);
    struct mm_struct *mm = BPF_CORE_READ(task, mm);
    struct thread_facts thread = {};
    __u64 sp;
    bpf_probe_read_kernel(&sp, sizeof(sp), &registers->sp);
    __u32 wake = target->flags & WAKE_ON_EVERY_SAMPLE;
    if (learn_thread(task, mm, kernel_ids, sp, &thread, modern))
        wake |= target->flags & WAKE_ON_NEW_THREAD;

    __u32 flags = !mm ? SAMPLE_EXITING : !sp ? SAMPLE_KERNEL_ONLY : 0;
    __u64 start = sp - BYTES_BELOW_SP;
    __u64 size = flags ? 0 : thread.stack.end - start;
    if (size > SAMPLE_STACK_LIMIT)
        size = SAMPLE_STACK_LIMIT;

    __u64 jvm_thread = 0;
    if (!flags && target->thread_slot)
        jvm_thread = read_user_word(thread.thread_pointer + target->thread_slot);

    struct sample *sample = NULL;
    if (!jvm_thread || send_detached_frames(pid, time, jvm_thread, sp))
        sample = reserve_with_stack(time, start, size);
    if (!sample) {
        __sync_fetch_and_add(&lost_samples, 1);
        return 0;
    }
    fill_header(&sample->header, RECORD_SAMPLE, time);
    sample->pid = pid;
    sample->tid = thread.tid;
    sample->inner_tid = thread.inner_tid;
    sample->flags = flags;
    sample->exec_id = BPF_CORE_READ(task, self_exec_id);
    sample->thread_pointer = thread.thread_pointer;
    sample->stack_start = start;
    sample->stack_top = thread.stack.end;
    bpf_get_current_comm(sample->comm, sizeof(sample->comm));
    bpf_probe_read_kernel(sample->registers, sizeof(*registers), registers);
    copy_jvm_thread(sample, target, jvm_thread);
    copy_kernel_stack(sample, event);
    wake |= copy_collections(sample, target);
    wake |= bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) > wake_threshold;
    bpf_ringbuf_submit(sample, wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
    return 0;
}

SEC("perf_event")
int on_tick(struct bpf_perf_event_data *event)
{
    return take_snapshot(event, true);
}

SEC("perf_event")
int on_tick_before_5_17(struct bpf_perf_event_data *event)
{
    return take_snapshot(event, false);
}
