/* Samples allocations, exceptions and the events that the user names. The draw comes before the copy, so a
 * storm costs little more than its traps. */
#pragma once

#include "bpf/snapshot.bpf.h"

/* Bytes are given to whatever hook comes next once this many buffers of them are waiting. */
enum { MOST_OWED_BUFFERS = 4 };

struct meter {
    __u64 jvm_thread;
    __u64 charged;        /* of all the bytes that the thread has allocated */
    __u64 has_overflowed; /* an object has not fitted into its present buffer */
};

struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __type(key, __u32);
    __type(value, struct meter);
} meters SEC(".maps");

/* The bytes or events that pass on a CPU are cut into strides of equal length, and one is picked by chance
 * from each. So every one has the same chance, whatever their pattern, and yet the sum is exact to a stride.
 * In a storm the strides grow fourfold, up to this many times. */
enum { LAST_STRIDE_LEVEL = 5 };

struct stride {
    __u64 window, samples;
    __u64 length, pick, position;
    __u64 drawn;
};

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, HOOK_COUNT);
    __type(key, __u32);
    __type(value, struct stride);
} strides SEC(".maps");

static __always_inline bool begin_hook(struct moment *moment, __u32 cause, bool modern)
{
    if (!begin_moment(moment, current_task(modern), bpf_get_current_pid_tgid() >> 32))
        return false;
    moment->cause = cause;
    return true;
}

static __always_inline void begin_stride(struct stride *stride, __u64 hook)
{
    __u64 level = stride->samples / duties.paces[hook].samples_per_stride;

    stride->length = (__u64)duties.paces[hook].interval
                     << 2 * (level < LAST_STRIDE_LEVEL ? level : LAST_STRIDE_LEVEL);
    stride->pick = ((__u64)bpf_get_prandom_u32() << 32 | bpf_get_prandom_u32()) % stride->length;
    stride->position = 0;
}

/* Returns whether this call is drawn, and sets what it stands for in the stride. Global so that the verifier
 * does not follow each outcome through the caller. */
__noinline int walk_stride(__u64 hook, __u64 time, __u64 amount)
{
    __u32 key = hook;
    struct stride *stride = bpf_map_lookup_elem(&strides, &key);

    barrier_var(hook);
    if (!stride || hook >= HOOK_COUNT)
        return 0;
    if (stride->window != time >> THINNING_WINDOW_SHIFT) {
        stride->window = time >> THINNING_WINDOW_SHIFT;
        stride->samples = 0;
        begin_stride(stride, hook);
    }
    __u64 drawn =
        stride->pick - stride->position < amount && stride->pick >= stride->position ? stride->length : 0;
    stride->position += amount;
    if (stride->position >= stride->length) {
        __u64 rest = stride->position - stride->length;
        begin_stride(stride, hook);
        stride->position = rest % stride->length;
        drawn += rest - stride->position + (stride->pick < stride->position ? stride->length : 0);
    }
    stride->drawn = drawn;
    stride->samples += drawn != 0;
    return drawn != 0;
}

static __always_inline bool draw(struct moment *moment, __u64 amount)
{
    __u32 hook = moment->cause - CAUSE_ALLOCATION;
    const struct stride *stride =
        walk_stride(hook, moment->time, amount) ? bpf_map_lookup_elem(&strides, &hook) : NULL;

    moment->amount = stride ? stride->drawn : 0;
    return moment->amount;
}

/* The bytes that a hook stands for. The first object that does not fit into a thread's buffer is a draw from
 * what the thread allocates, by size, whether the JVM then takes a new buffer or goes outside. It gets all
 * that is owed up to the buffer's end, which does not depend on its own size. Later ones that do not fit the
 * same buffer are no fair draw. An object larger than a buffer is always seen, and stands for itself. The
 * thread's own count leaves out the waste.
 *
 * The arguments are the class and the object; and then either the object's size and the thread, or the size
 * of a new buffer and the object's. */
static __always_inline __u64 bytes_to_charge(const struct moment *moment,
                                             const struct user_registers *registers)
{
    const struct allocation_path *path = &moment->target->allocation;
    __u64 thread = moment->jvm_thread, announced = argument_of(registers, 2),
          last = argument_of(registers, 3);
    __u32 kernel_tid = bpf_get_current_pid_tgid();

    if (!thread)
        return announced;
    bool is_outside = last == thread;
    __u64 start = read_user_word(thread + path->buffer_start),
          top = read_user_word(thread + path->buffer_top);
    __u64 size = is_outside ? announced : last,
          end = is_outside ? read_user_word(thread + path->buffer_end) : top;
    __u64 capacity = is_outside ? end - start : announced - size;
    /* JDK 8 announces a new buffer before the thread has it. */
    __u64 allocated =
        read_user_word(thread + path->retired_bytes) + (start || is_outside ? top - start : size);

    struct meter *meter = bpf_map_lookup_elem(&meters, &kernel_tid);
    if (!meter || meter->jvm_thread != thread || meter->charged > allocated) {
        bpf_map_update_elem(&meters, &kernel_tid, &(struct meter){thread, allocated}, BPF_ANY);
        return announced < allocated ? announced : allocated;
    }
    __u64 owed = allocated - meter->charged, bytes = size > capacity ? size : 0;
    if (!bytes && !meter->has_overflowed)
        bytes = owed + (end - top) > 2 * size ? owed + (end - top) - size : size;
    if (bytes > owed || owed - bytes > MOST_OWED_BUFFERS * capacity)
        bytes = owed;
    meter->has_overflowed = is_outside && (meter->has_overflowed || size <= capacity);
    meter->charged += bytes;
    return bytes;
}

static __always_inline int sample_allocation(struct user_registers *registers, bool modern)
{
    struct moment moment;

    if (!begin_hook(&moment, CAUSE_ALLOCATION, modern))
        return 0;
    find_jvm_thread(&moment);
    if (!draw(&moment, bytes_to_charge(&moment, registers)))
        return 0;
    moment.klass = argument_of(registers, 0);
    take_snapshot(&moment, registers, modern);
    return 0;
}

/* The second argument is a handle of the Throwable. */
static __always_inline int sample_exception(struct user_registers *registers, bool modern)
{
    struct moment moment;

    if (!begin_hook(&moment, CAUSE_EXCEPTION, modern) || !draw(&moment, 1))
        return 0;
    moment.klass = read_class(&moment.target->heap, read_user_word(argument_of(registers, 1)));
    take_snapshot(&moment, registers, modern);
    return 0;
}

static __always_inline int sample_other(void *context, __u32 cause, bool is_in_kernel, bool modern)
{
    struct moment moment;

    if (!begin_hook(&moment, cause, modern) || !draw(&moment, duties.paces[cause - CAUSE_ALLOCATION].amount))
        return 0;
    moment.is_in_kernel = is_in_kernel;
    take_snapshot(&moment, context, modern);
    return 0;
}

/* These two keep the many programs for other events small. */

static __noinline int sample_other_modern(void *context, __u32 cause, __u32 is_in_kernel)
{
    return sample_other(context, cause, is_in_kernel, true);
}

static __noinline int sample_other_legacy(void *context, __u32 cause, __u32 is_in_kernel)
{
    return sample_other(context, cause, is_in_kernel, false);
}

static __always_inline int sample_hook(void *context, __u32 cause, bool is_in_kernel, bool modern)
{
    return (modern ? sample_other_modern : sample_other_legacy)(context, cause, is_in_kernel);
}
