/* Follows threads off the CPU. A thread is sampled as it leaves, and its return is reported; in between it
 * costs nothing. Threads that left unseen, before the recording or unsampled in a storm, are found by a
 * survey. */
#pragma once

#include "bpf/snapshot.bpf.h"

/* A thread that switches rarely is always sampled, and a quiet one is not thinned for a storm that busy ones
 * make. */
enum { SAMPLES_PER_WEIGHT_AND_THREAD = 2, QUIET_SWITCHES_PER_WINDOW = 48 };

/* A survey passes over shorter absences. */
__u64 shortest_surveyed_absence;
__u64 unsampled_absences;
/* A survey only shows each thread. */
__u64 is_peeking;
/* The timer and the switches are not sampled until userspace has had its first peek. */
__u64 has_begun;

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __type(key, __u32);
    __type(value, struct switch_state);
} switch_states SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct sample);
} survey_scratch SEC(".maps");

static __always_inline void send_thread_event(enum record_type type, __u64 time,
                                              const struct switch_state *state)
{
    struct thread_event *event = begin_thread_event(type, time, state->pid, state->tid);

    if (!event) {
        count_lost();
        return;
    }
    event->left_at = state->left_at;
    event->woken_at = state->woken_at;
    event->unreported = state->unreported;
    bpf_ringbuf_submit(event, BPF_RB_NO_WAKEUP);
}

static __always_inline void note_arrival(struct task_struct *task)
{
    __u32 kernel_tid = BPF_CORE_READ(task, pid);
    struct switch_state *state = bpf_map_lookup_elem(&switch_states, &kernel_tid);

    if (!state)
        return;
    if (duties.follows_owners)
        remove_waiter(state->tid);
    __u64 now = bpf_ktime_get_ns();
    if (state->is_reported)
        send_thread_event(RECORD_RETURN, now, state);
    else if (state->left_at)
        state->unreported += now - state->left_at;
    state->left_at = state->is_reported = 0;
}

static __always_inline void note_wakeup(struct task_struct *task)
{
    __u32 kernel_tid = BPF_CORE_READ(task, pid);
    struct switch_state *state = bpf_map_lookup_elem(&switch_states, &kernel_tid);

    if (state && state->left_at && !state->woken_at)
        state->woken_at = bpf_ktime_get_ns();
}

static __always_inline struct switch_state *find_or_add_state(const struct moment *moment, __u32 kernel_tid)
{
    struct switch_state *state = bpf_map_lookup_elem(&switch_states, &kernel_tid);

    if (state)
        return state;
    struct switch_state first = {.pid = moment->pid, .tid = visible_tid(moment->task, kernel_tid)};
    bpf_map_update_elem(&switch_states, &kernel_tid, &first, BPF_NOEXIST);
    return bpf_map_lookup_elem(&switch_states, &kernel_tid);
}

/* Gives the state of the current thread, which is on the CPU whatever the state said. */
static __always_inline struct switch_state *note_running(struct moment *moment)
{
    struct switch_state *state = find_or_add_state(moment, bpf_get_current_pid_tgid());

    if (state) {
        /* A survey has met the thread between the scheduler's event and its arrival, and took it to be
         * absent. */
        if (state->is_reported)
            send_thread_event(RECORD_RETURN, state->left_at, state);
        state->left_at = state->is_reported = 0;
        moment->unreported = state->unreported;
    }
    return state;
}

static __always_inline __u32 weight_of_switch(struct switch_state *state, __u64 time)
{
    if (state->window != time >> THINNING_WINDOW_SHIFT) {
        state->window = time >> THINNING_WINDOW_SHIFT;
        state->switches_in_window = 0;
    }
    __u32 for_thread = weight_after(state->switches_in_window++, SAMPLES_PER_WEIGHT_AND_THREAD);
    __u32 for_cpu =
        weight_on_cpu(state->switches_in_window > QUIET_SWITCHES_PER_WINDOW ? STORM_OF_BUSY_THREADS
                                                                            : STORM_OF_QUIET_THREADS,
                      time);
    return for_thread < for_cpu ? for_thread : for_cpu;
}

static __always_inline void note_exit(__u32 kernel_tid)
{
    struct switch_state *state = bpf_map_lookup_elem(&switch_states, &kernel_tid);

    if (!state)
        return;
    send_thread_event(RECORD_EXIT, bpf_ktime_get_ns(), state);
    bpf_map_delete_elem(&switch_states, &kernel_tid);
}

static __always_inline void note_departure(void *context, bool is_preempted, bool modern)
{
    struct task_struct *task = current_task(modern);
    __u64 kernel_ids = bpf_get_current_pid_tgid();
    __u32 run_state = run_state_of(task);
    struct moment moment;

    /* By now a dead thread has given up its ids, and its process may be a target no longer. */
    if (run_state & TASK_DEAD)
        return note_exit(kernel_ids);
    if (!begin_moment(&moment, task, kernel_ids >> 32) || !has_begun)
        return;
    if (duties.follows_locks) {
        find_jvm_thread(&moment);
        find_lock_wait(&moment.wait, moment.target, moment.pid, moment.jvm_thread);
    }
    /* Userspace finds the slot from a sample. */
    if (!duties.samples_every_switch && !moment.wait.address && moment.target->thread_slot)
        return;
    struct switch_state *state = note_running(&moment);
    if (!state) {
        count_lost();
        return;
    }

    moment.cause = is_preempted || run_state == TASK_RUNNING ? CAUSE_PREEMPTION : CAUSE_SLEEP;
    moment.weight = weight_of_switch(state, moment.time);
    moment.is_in_kernel = duties.samples_every_switch;
    state->left_at = moment.time;
    state->woken_at = moment.cause == CAUSE_PREEMPTION ? moment.time : 0;
    if (duties.follows_owners && moment.wait.address)
        add_waiter(moment.pid, state->tid, moment.jvm_thread);
    state->is_reported = take_snapshot(&moment, context, modern);
    if (!state->is_reported)
        unsampled_absences++; /* only watched for change, so a lost update does no harm */
}

static __always_inline __u64 switch_count(struct task_struct *task)
{
    return BPF_CORE_READ(task, nvcsw) + BPF_CORE_READ(task, nivcsw);
}

/* Takes over an absence that userspace does not know of. Sets the moment's time, cause and weight. */
static __always_inline bool claim_absence(struct moment *moment, __u32 kernel_tid)
{
    struct task_struct *task = moment->task;
    __u64 switches = switch_count(task);
    struct switch_state *state = is_on_cpu(task) ? NULL : find_or_add_state(moment, kernel_tid);

    if (!state || state->is_reported ||
        (state->left_at && moment->time < state->left_at + shortest_surveyed_absence))
        return false;
    moment->weight = !state->left_at;
    if (!state->left_at) {
        state->left_at = moment->time;
        state->woken_at = run_state_of(task) == TASK_RUNNING ? moment->time : 0;
    }
    moment->time = state->left_at;
    moment->unreported = state->unreported;
    moment->cause = state->woken_at == state->left_at ? CAUSE_PREEMPTION : CAUSE_SLEEP;
    state->is_reported = true;
    /* It may have come back unnoticed while the state was being made. */
    if (switch_count(task) == switches && is_on_cpu(task))
        state->left_at = state->is_reported = 0;
    return state->left_at == moment->time;
}

/* Another task's memory is out of reach here, so userspace adds that. */
static __always_inline int survey_task(struct bpf_iter__task *iterator, bool modern)
{
    struct task_struct *task = iterator->task;
    struct moment moment;
    __u32 zero = 0;

    if (!task || !begin_moment(&moment, task, BPF_CORE_READ(task, tgid)))
        return 0;
    __u32 kernel_tid = BPF_CORE_READ(task, pid);
    struct sample *sample = bpf_map_lookup_elem(&survey_scratch, &zero);
    if (!sample || run_state_of(task) & TASK_DEAD ||
        (!is_peeking && (!duties.follows_switches || !claim_absence(&moment, kernel_tid))))
        return 0;

    locate_stack(&moment, kernel_tid, modern);
    fill_from_kernel(sample, &moment);
    sample->stack_size = moment.stack_size;
    set_kernel_frame_count(sample,
                           bpf_get_task_stack(task, sample->kernel_frames, sizeof(sample->kernel_frames), 0));
    /* A record that does not fit is dropped, and the program is run again for the same task. */
    if (bpf_seq_write(iterator->meta->seq, sample, __builtin_offsetof(struct sample, thread_window))) {
        struct switch_state *state = bpf_map_lookup_elem(&switch_states, &kernel_tid);
        if (state && state->left_at == moment.time) {
            state->is_reported = false;
            state->left_at = moment.weight ? 0 : moment.time;
        }
    }
    return 0;
}
