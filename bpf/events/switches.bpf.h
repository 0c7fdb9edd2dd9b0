/* Follows threads off the CPU, without ever waking one. A thread is sampled as it leaves, and its return is
 * reported; in between it costs nothing. Some threads leave unseen, before the recording or unsampled in a
 * storm of switches. A scan of the kernel's tasks finds those. */
#pragma once

#include "bpf/retries.bpf.h"
#include "bpf/snapshot.bpf.h"

/* A thread that switches rarely is always sampled, and a quiet one is not thinned for a storm that busy ones
 * make. */
enum { SAMPLES_PER_WEIGHT_AND_THREAD = 2, QUIET_SWITCHES_PER_WINDOW = 48 };

/* A scan passes over shorter absences. */
__u64 shortest_scanned_absence;
__u64 unsampled_absences;
/* A scan only lists the threads, and takes over no absence. */
__u64 is_listing_threads;
/* The timer and the switches are not sampled until userspace has first listed the threads. */
__u64 has_begun;

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, RESIZED_WHEN_USED);
    __type(key, __u32);
    __type(value, struct switch_state);
} switch_states SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct sample);
} scan_scratch SEC(".maps");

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
    if (settings.follows_owners)
        remove_waiter(state->tid);
    __u64 now = bpf_ktime_get_ns();
    if (state->is_reported)
        send_thread_event(RECORD_RETURN, now, state);
    else if (state->left_at)
        state->unreported += now - state->left_at;
    /* Wake-ups are not followed when only locks are. */
    note_end_of_absence(&state->retries, (state->woken_at ?: now) - state->left_at, now);
    state->left_at = state->is_reported = 0;
}

static __always_inline void note_wakeup(struct task_struct *task)
{
    __u32 kernel_tid = BPF_CORE_READ(task, pid);
    struct switch_state *state = bpf_map_lookup_elem(&switch_states, &kernel_tid);

    if (state && state->left_at && !state->woken_at)
        state->woken_at = bpf_ktime_get_ns();
}

static __always_inline struct switch_state *find_or_add_state(const struct draft *draft, __u32 kernel_tid)
{
    struct switch_state *state = bpf_map_lookup_elem(&switch_states, &kernel_tid);

    if (state)
        return state;
    struct switch_state first = {.pid = draft->pid, .tid = visible_tid(draft->task, kernel_tid)};
    bpf_map_update_elem(&switch_states, &kernel_tid, &first, BPF_NOEXIST);
    return bpf_map_lookup_elem(&switch_states, &kernel_tid);
}

/* Gives the state of the current thread, which is on the CPU whatever the state said. */
static __always_inline struct switch_state *note_running(struct draft *draft)
{
    struct switch_state *state = find_or_add_state(draft, bpf_get_current_pid_tgid());

    if (state) {
        /* A scan has met the thread between the scheduler's event and its arrival, and took it to be
         * absent. */
        if (state->is_reported)
            send_thread_event(RECORD_RETURN, state->left_at, state);
        state->left_at = state->is_reported = 0;
        draft->unreported = state->unreported;
    }
    return state;
}

/* Sleeps and preemptions are thinned apart. On a busy machine the preemptions are many and short, and would
 * otherwise leave few samples of the waits that hold the time. */
static __always_inline __u32 weight_of_switch(struct switch_state *state, __u64 time, bool is_preemption)
{
    __u32 *switches = is_preemption ? &state->preemptions_in_window : &state->sleeps_in_window;

    if (state->window != time >> THINNING_WINDOW_SHIFT) {
        state->window = time >> THINNING_WINDOW_SHIFT;
        state->sleeps_in_window = state->preemptions_in_window = 0;
    }
    __u32 for_thread = weight_after((*switches)++, SAMPLES_PER_WEIGHT_AND_THREAD);
    __u32 kind = (*switches > QUIET_SWITCHES_PER_WINDOW ? STORM_OF_BUSY_THREADS : 0) |
                 (is_preemption ? STORM_OF_PREEMPTIONS : 0);
    __u32 for_cpu = weight_on_cpu(kind, time);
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
    struct draft draft;

    /* By now a dead thread has given up its ids, and its process may be a target no longer. */
    if (run_state & TASK_DEAD)
        return note_exit(kernel_ids);
    if (!begin_draft(&draft, task, kernel_ids >> 32) || !has_begun)
        return;
    if (settings.follows_locks) {
        find_jvm_thread(&draft);
        find_lock_wait(&draft.wait, draft.target, draft.pid, draft.jvm_thread);
    }
    /* Userspace finds the slot from a sample. */
    if (!settings.samples_every_switch && !draft.wait.address && draft.target->thread_slot)
        return;
    struct switch_state *state = note_running(&draft);
    if (!state) {
        count_lost();
        return;
    }

    draft.cause = is_preempted || run_state == TASK_RUNNING ? CAUSE_PREEMPTION : CAUSE_SLEEP;
    draft.weight = weight_of_switch(state, draft.time, draft.cause == CAUSE_PREEMPTION);
    note_start_of_absence(&state->retries, draft.time);
    draft.amount = draft.time - state->retries.wait_began_at;
    draft.weight = is_long_wait(&state->retries) ? 1 : draft.weight;
    draft.is_in_kernel = settings.samples_every_switch;
    state->left_at = draft.time;
    state->woken_at = draft.cause == CAUSE_PREEMPTION ? draft.time : 0;
    if (settings.follows_owners && draft.wait.address)
        add_waiter(draft.pid, state->tid, draft.jvm_thread);
    state->is_reported = take_snapshot(&draft, context, modern);
    if (!state->is_reported)
        unsampled_absences++; /* only watched for change, so a lost update does no harm */
}

static __always_inline __u64 switch_count(struct task_struct *task)
{
    return BPF_CORE_READ(task, nvcsw) + BPF_CORE_READ(task, nivcsw);
}

/* Takes over an absence that userspace does not know of. Sets the draft's time, cause and weight. */
static __always_inline bool claim_absence(struct draft *draft, __u32 kernel_tid)
{
    struct task_struct *task = draft->task;
    __u64 switches = switch_count(task);
    struct switch_state *state = is_on_cpu(task) ? NULL : find_or_add_state(draft, kernel_tid);

    if (!state || state->is_reported ||
        (state->left_at && draft->time < state->left_at + shortest_scanned_absence))
        return false;
    draft->weight = !state->left_at;
    if (!state->left_at) {
        state->left_at = draft->time;
        state->woken_at = run_state_of(task) == TASK_RUNNING ? draft->time : 0;
    }
    draft->time = state->left_at;
    draft->unreported = state->unreported;
    draft->cause = state->woken_at == state->left_at ? CAUSE_PREEMPTION : CAUSE_SLEEP;
    state->is_reported = true;
    /* It may have come back unnoticed while the state was being made. */
    if (switch_count(task) == switches && is_on_cpu(task))
        state->left_at = state->is_reported = 0;
    return state->left_at == draft->time;
}

/* Another task's memory is out of reach here, so userspace adds that. */
static __always_inline int scan_task(struct bpf_iter__task *iterator, bool modern)
{
    struct task_struct *task = iterator->task;
    struct draft draft;
    __u32 zero = 0;

    if (!task || !begin_draft(&draft, task, BPF_CORE_READ(task, tgid)))
        return 0;
    __u32 kernel_tid = BPF_CORE_READ(task, pid);
    struct sample *sample = bpf_map_lookup_elem(&scan_scratch, &zero);
    if (!sample || run_state_of(task) & TASK_DEAD)
        return 0;
    if (!is_listing_threads && !(settings.follows_switches && claim_absence(&draft, kernel_tid)))
        return 0;

    locate_stack(&draft, kernel_tid, modern);
    fill_from_kernel(sample, &draft);
    sample->stack_size = draft.stack_size;
    set_kernel_frame_count(sample,
                           bpf_get_task_stack(task, sample->kernel_frames, sizeof(sample->kernel_frames), 0));
    /* A record that does not fit is dropped, and the program is run again for the same task. */
    if (bpf_seq_write(iterator->meta->seq, sample, __builtin_offsetof(struct sample, thread_window))) {
        struct switch_state *state = bpf_map_lookup_elem(&switch_states, &kernel_tid);
        if (state && state->left_at == draft.time) {
            state->is_reported = false;
            state->left_at = draft.weight ? 0 : draft.time;
        }
    }
    return 0;
}

/* The arguments are: whether it is a preemption, the task that leaves, and the one that comes. */
static __always_inline int follow_switch(struct bpf_raw_tracepoint_args *event, bool modern)
{
    note_arrival((struct task_struct *)event->args[2]);
    note_departure(event, (__u8)event->args[0], modern);
    return 0;
}

IN_BOTH_FORMS("raw_tp/sched_switch", on_switch, struct bpf_raw_tracepoint_args, follow_switch)
IN_BOTH_FORMS("iter/task", scan_tasks, struct bpf_iter__task, scan_task)

SEC("raw_tp/sched_wakeup")
int on_wakeup(struct bpf_raw_tracepoint_args *event)
{
    note_wakeup((struct task_struct *)event->args[0]);
    return 0;
}
