/* Samples allocations uniformly over their bytes.
 *
 * An object that does not fit into its thread's TLAB passes a probe in the JVM, and is drawn there by its
 * size. All others are allocated without a trace, so a byte among them is picked ahead of time, and userspace
 * puts a hardware watchpoint on its address. The object that covers the byte hits the watchpoint as it is
 * initialised.
 *
 * The JVM counts each thread's bytes. Picks that the count has passed without a hit go to the next objects
 * that pass a probe, and those samples are marked approximate. On a machine without watchpoints, all picks
 * do. */
#pragma once

#include "bpf/events/allocations/hit_class.bpf.h"
#include "bpf/events/allocations/rates.bpf.h"
#include "bpf/hooks.bpf.h"

enum { THREAD_IN_JAVA = 8, SPARE_STRIDES = 256 };

const volatile __u32 allocation_hook;
const volatile bool has_watchpoints;

/* A new thread goes on with the stride of one that has ended, so that short threads add up exactly. */
struct {
    __uint(type, BPF_MAP_TYPE_QUEUE);
    __uint(max_entries, SPARE_STRIDES);
    __type(value, struct stride);
} spare_strides SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
    __type(key, __u32);
    __type(value, __u32);
} watch_requests SEC(".maps");

/* Returns NULL if the thread has no meter and cannot get one. A new one counts from `counted`. */
static __always_inline struct meter *open_meter(const struct draft *draft, __u64 counted, bool *is_new)
{
    __u32 kernel_tid = bpf_get_current_pid_tgid();
    struct meter *meter = current_meter();

    *is_new = !meter || meter->jvm_thread != draft->jvm_thread;
    if (!*is_new) {
        settle_hit_class(draft, meter);
        return meter;
    }
    if (bpf_map_update_elem(&meters, &kernel_tid, &empty_meter, BPF_ANY) || !(meter = current_meter()))
        return NULL;
    meter->jvm_thread = draft->jvm_thread;
    meter->counted = counted;
    if (bpf_map_pop_elem(&spare_strides, &meter->stride))
        begin_stride(&meter->stride, stride_length(draft, 0), 0);
    return meter;
}

static __always_inline void send_watch_request(void *context, const struct draft *draft, enum watch_kind kind,
                                               __u64 address)
{
    const struct allocation_path *path = &draft->target->allocation;
    __u64 thread = draft->jvm_thread;
    struct watch_request request = {
        .time = draft->time,
        .pid = draft->pid,
        .tid = visible_tid(draft->task, bpf_get_current_pid_tgid()),
        .kind = kind,
        .addresses = {address, path->refill_statistic ? thread + path->refill_statistic : 0,
                      path->outside_statistic ? thread + path->outside_statistic : 0},
        .tlab_top = thread + path->tlab_top,
    };

    if (has_watchpoints)
        bpf_perf_event_output(context, &watch_requests, BPF_F_CURRENT_CPU, &request, sizeof(request));
}

/* Notes how far the thread has got, and watches its next pick if that lies in the present TLAB. */
static __always_inline void watch_next_pick(void *context, const struct draft *draft, struct meter *meter,
                                            const struct tlab *tlab, bool must_ask)
{
    __u64 pick = tlab->top + meter->stride.before_pick / 8 * 8;
    /* The JVM's own sampler, if an agent has turned it on, makes the TLAB seem to end early. */
    __u64 size = tlab->start == meter->tlab_start && meter->tlab_size > tlab->end - tlab->start
                     ? meter->tlab_size
                     : tlab->end - tlab->start;
    __u64 address = pick < tlab->start + size ? pick : 0;

    meter->counted = tlab->allocated;
    meter->tlab_start = tlab->start;
    meter->tlab_top = tlab->top;
    meter->tlab_size = size;
    if (address != meter->watched || must_ask)
        send_watch_request(context, draft, address ? WATCH_PICK : WATCH_FIELD, address);
    meter->watched = address;
}

/* Lets the bytes up to a count pass that no watchpoint has caught. Returns how many of them lay in the TLAB
 * that was known. */
static __always_inline __u64 pass_uncaught_bytes(const struct draft *draft, struct meter *meter, __u64 count)
{
    __u64 bytes = count > meter->counted ? count - meter->counted : 0;

    meter->backlog += pass_strides(&meter->stride, bytes, stride_length(draft, 0));
    if (bytes <= meter->tlab_size)
        return bytes;
    /* The thread has been out of sight, as when the probes were out. The backlog is spread over the objects
     * that come next, by size, so that it is gone after half as many bytes as were last seen. */
    meter->backlog_factor = 2 * meter->backlog / (meter->seen + 1) + 1;
    meter->seen = 0;
    return 0;
}

/* The first object that does not fit into a TLAB is a draw by size, though not a fair one, from all that the
 * thread allocates. The backlog is of objects that did fit, and a large object is seldom one of those. */
static __always_inline bool stands_for_fitting_objects(const struct meter *meter, __u64 size)
{
    return !meter->has_overflowed && (!meter->tlab_size || bpf_get_prandom_u32() % meter->tlab_size >= size);
}

static __always_inline __u64 take_from_backlog(struct meter *meter, __u64 size, __u64 bytes_since_last_probe)
{
    __u64 taken = meter->backlog_factor                     ? meter->backlog_factor * bytes_since_last_probe
                  : stands_for_fitting_objects(meter, size) ? meter->backlog
                                                            : 0;

    taken = taken < meter->backlog ? taken : meter->backlog;
    meter->backlog -= taken;
    if (!meter->backlog)
        meter->backlog_factor = 0;
    meter->seen += bytes_since_last_probe;
    return taken;
}

/* Returns the bytes that the object at a probe stands for. The arguments are the class and the object; and
 * then either the object's size and the thread, or the size of a new TLAB and the object's. */
static __always_inline __u64 meter_probed_object(struct draft *draft, struct user_registers *registers)
{
    __u64 object = argument_of(registers, 1), announced = argument_of(registers, 2),
          last = argument_of(registers, 3);
    bool is_outside = last == draft->jvm_thread, is_new;
    __u64 size = is_outside ? announced : last;
    struct tlab tlab = read_tlab(draft);

    /* JDK 8 announces a new TLAB before the thread has it. */
    if (!is_outside)
        tlab = (struct tlab){object, object + size, object + announced,
                             tlab.allocated + (tlab.start ? 0 : size)};
    struct meter *meter = open_meter(draft, tlab.allocated - size, &is_new);
    if (!meter)
        return size;
    if (is_new) {
        meter->backlog = draft->target->backlog_of_ended_threads;
        __sync_fetch_and_add(&draft->target->backlog_of_ended_threads, -meter->backlog);
        meter->backlog = (__s64)meter->backlog > 0 ? meter->backlog : 0;
    }

    __u64 bytes = pass_uncaught_bytes(draft, meter, tlab.allocated - size) + size;
    __u64 taken = take_from_backlog(meter, size, bytes);
    meter->has_overflowed = is_outside && (meter->has_overflowed || size <= meter->tlab_size);
    draft->flags |= taken ? SAMPLE_APPROXIMATE : 0;
    watch_for_storm(draft->pid, draft->time, bytes);
    watch_next_pick(registers, draft, meter, &tlab, is_new && draft->target->allocation.refill_statistic);
    return size + taken;
}

static __always_inline int sample_allocation(struct user_registers *registers, bool modern)
{
    struct draft draft;

    if (!begin_hook(&draft, allocation_hook, modern))
        return 0;
    find_jvm_thread(&draft);
    /* Userspace finds the slot from a sample, which stands for nothing. */
    if (draft.target->thread_slot &&
        !(draft.jvm_thread && draw(&draft, meter_probed_object(&draft, registers))))
        return 0;
    draft.klass = argument_of(registers, 0);
    take_snapshot(&draft, registers, modern);
    return 0;
}

/* JDK 8's C1 code takes TLABs, and allocates outside them, without the VM. It counts both in statistics
 * before it begins, so two more watchpoints tell when to watch the field that it writes last. */
static __always_inline __u64 field_that_follows(const struct draft *draft, __u64 offset)
{
    const struct allocation_path *path = &draft->target->allocation;

    if ((__u32)read_user_word(draft->jvm_thread + path->thread_state) != THREAD_IN_JAVA)
        return 0;
    return draft->jvm_thread + (offset == path->refill_statistic ? path->tlab_end : path->retired_bytes);
}

/* Returns the bytes that the hit stands for, if it is one on an object. */
static __always_inline __u64 meter_hit(struct draft *draft, struct bpf_perf_event_data *event, bool modern)
{
    const struct allocation_path *path = &draft->target->allocation;
    const struct user_registers *registers = user_registers_of(draft->task, modern);
    __u64 address = event->addr, offset = address - draft->jvm_thread, drawn = 0;
    bool is_statistic = offset == path->refill_statistic || offset == path->outside_statistic;
    __u64 next_field = is_statistic ? field_that_follows(draft, offset) : 0;
    struct tlab tlab = read_tlab(draft);
    struct meter *meter = current_meter();
    bool is_new;

    /* No object is there yet: this is a masked store, or the JVM filling a TLAB that it gives up. */
    if (is_statistic ? !next_field : address >= tlab.top && address < tlab.end)
        return 0;
    /* The watchpoint is about to be moved. */
    if (meter && !is_statistic && offset != path->tlab_top && address != meter->watched)
        return 0;
    if (!(meter = open_meter(draft, tlab.allocated, &is_new)))
        return 0;

    /* Nothing is counted when C1's code has a new TLAB. It has retired the old one since the statistic's
     * hit. */
    if (offset == path->retired_bytes) {
        __u64 size = tlab.allocated - meter->counted, object = new_object_of_c1(&event->regs);
        drawn = pass_strides(&meter->stride, size, stride_length(draft, 0));
        if (drawn)
            note_hit_object(draft, meter, registers, object, object, object + size);
    } else if (offset != path->tlab_end) {
        if (address == meter->watched && tlab.start == meter->tlab_start && address < tlab.top) {
            drawn = pass_strides(&meter->stride, tlab.top - meter->tlab_top, stride_length(draft, 1));
            note_hit_object(draft, meter, registers, address, meter->tlab_top, tlab.top);
            meter->counted += tlab.top - meter->tlab_top;
        }
        pass_uncaught_bytes(draft, meter, tlab.allocated);
    }

    if (next_field) {
        meter->counted = tlab.allocated;
        meter->watched = next_field;
        send_watch_request(event, draft, WATCH_FIELD, next_field);
    } else {
        /* A watchpoint is not left on without need: some processors fill memory more slowly meanwhile. */
        watch_next_pick(event, draft, meter, &tlab, true);
    }
    return drawn;
}

static __always_inline void sample_hit(struct bpf_perf_event_data *event, bool modern)
{
    struct draft draft;

    if (!begin_hook(&draft, allocation_hook, modern))
        return;
    find_jvm_thread(&draft);
    if (!draft.jvm_thread || !(draft.amount = meter_hit(&draft, event, modern)))
        return;
    struct meter *meter = take_snapshot(&draft, event, modern) ? current_meter() : NULL;
    if (meter)
        meter->snapshot_id = draft.snapshot_id;
}

/* From Linux 6.10, a hit counts toward the watchpoint's limit only if its program returns 1. */
static __always_inline int sample_watchpoint(struct bpf_perf_event_data *event, bool modern)
{
    sample_hit(event, modern);
    return 1;
}

/* The argument of the next two is the thread. */

static __always_inline int note_java_thread_start(struct user_registers *registers, bool modern)
{
    struct draft draft;

    if (!begin_hook(&draft, allocation_hook, modern) || !draft.target->allocation.refill_statistic)
        return 0;
    draft.jvm_thread = argument_of(registers, 0);
    send_watch_request(registers, &draft, WATCH_FIELD, 0);
    return 0;
}

static __always_inline int note_java_thread_exit(struct user_registers *registers, bool modern)
{
    __u32 kernel_tid = bpf_get_current_pid_tgid();
    struct draft draft;

    if (!begin_hook(&draft, allocation_hook, modern))
        return 0;
    draft.jvm_thread = argument_of(registers, 0);
    send_watch_request(registers, &draft, WATCH_END, 0);

    struct meter *meter = current_meter();
    if (meter && meter->jvm_thread == draft.jvm_thread) {
        settle_hit_class(&draft, meter);
        pass_uncaught_bytes(&draft, meter, read_tlab(&draft).allocated);
        __sync_fetch_and_add(&draft.target->backlog_of_ended_threads, meter->backlog);
        bpf_map_push_elem(&spare_strides, &meter->stride, BPF_EXIST);
        bpf_map_delete_elem(&meters, &kernel_tid);
    }
    return 0;
}

IN_BOTH_FORMS("uprobe", on_allocation, struct user_registers, sample_allocation)
IN_BOTH_FORMS("uprobe", on_java_thread_start, struct user_registers, note_java_thread_start)
IN_BOTH_FORMS("uprobe", on_java_thread_exit, struct user_registers, note_java_thread_exit)
IN_BOTH_FORMS("perf_event", on_watchpoint, struct bpf_perf_event_data, sample_watchpoint)
