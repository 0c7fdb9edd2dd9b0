#include "pipeline/timeline.h"

/* So many weighted absences share the unsampled time between them. */
enum { SHARES_PER_SETTLEMENT = 64 };

/* A claim on the time of the absences that were not sampled. */
struct share {
    struct observation observation;
    bool is_selected;
    uint64_t size, time;
};

struct followed {
    uint32_t pid, tid;
    size_t slot;

    uint64_t left_at;       /* 0 unless it is absent */
    uint64_t counted_until; /* how much of the absence has been credited */
    uint64_t weight;
    struct observation absent, running; /* the last of each */
    bool is_absence_selected, is_running_selected, has_run;

    struct thread_totals totals, credited;
    uint64_t toward_tick; /* credited nanoseconds that have not made a whole tick yet */
    VECTOR(struct share) shares;

    /* Only under a limit: its timer samples since the last tick, and the ticks of absence that gave way to
     * those. */
    uint64_t timer_samples, displaced_ticks;
};

/* The selector's group for threads in a state; NO_GROUP if they have no limit. */
static unsigned group_of(const struct timeline *timeline, const struct observation *observation)
{
    unsigned state = observation->key.state.jvm;
    return timeline->selection.per_tick ? 0 : timeline->selection.per_tick_in[state] ? state : NO_GROUP;
}

static bool has_limits(const struct timeline *timeline)
{
    for (size_t group = 0; group < SELECTOR_GROUPS; group++)
        if (timeline->selector.groups[group].quota)
            return true;
    return false;
}

void timeline_init(struct timeline *timeline)
{
    _Static_assert((int)SELECTOR_GROUPS == (int)JVM_STATE_COUNT, "a group for each state");

    timeline->started_at = timeline->ended_at = timeline->next_tick = UINT64_MAX;
    for (size_t state = 0; state < JVM_STATE_COUNT; state++)
        timeline->selector.groups[state].quota = timeline->selection.per_tick_in[state];
    if (timeline->selection.per_tick)
        timeline->selector.groups[0].quota = timeline->selection.per_tick;
}

void timeline_start(struct timeline *timeline, uint64_t time)
{
    timeline->started_at = time;
    if (has_limits(timeline))
        timeline->next_tick = time + timeline->interval / 2;
}

void timeline_set_end(struct timeline *timeline, uint64_t time)
{
    timeline->ended_at = time;
}

static void add(struct timeline *timeline, const struct observation *observation, uint64_t samples,
                uint64_t weight, struct period period)
{
    if (samples || weight)
        timeline->add(timeline->context, timeline->event, observation,
                      (struct profile_value){samples, weight}, period);
}

/* Whether the thread's present absence is left to the selector. */
static bool is_absence_limited(const struct timeline *timeline, const struct followed *thread)
{
    return thread->left_at && thread->is_absence_selected && group_of(timeline, &thread->absent) != NO_GROUP;
}

static void update_group(struct timeline *timeline, const struct followed *thread)
{
    selector_move(&timeline->selector, thread->slot,
                  thread->timer_samples                  ? group_of(timeline, &thread->running)
                  : is_absence_limited(timeline, thread) ? group_of(timeline, &thread->absent)
                                                         : NO_GROUP);
}

static uint64_t weight_of_absence(const struct timeline *timeline, const struct followed *thread,
                                  uint64_t until)
{
    return until >= thread->left_at + timeline->long_absence ? 1 : thread->weight;
}

static void take_thread(void *context, void *chosen, double weight)
{
    struct timeline *timeline = context;
    struct followed *thread = chosen;
    uint64_t ticks = thread->timer_samples;

    if (!ticks) {
        ticks = weight_of_absence(timeline, thread, timeline->next_tick) + thread->displaced_ticks;
        thread->displaced_ticks = 0;
    }
    add(timeline, thread->timer_samples ? &thread->running : &thread->absent, ticks > 0,
        (uint64_t)(weight * (double)(ticks * timeline->interval) + 0.5),
        (struct period){timeline->next_tick, 0});
}

static void advance(struct timeline *timeline, uint64_t time)
{
    for (; timeline->next_tick <= time && timeline->next_tick <= timeline->ended_at;
         timeline->next_tick += timeline->interval) {
        selector_tick(&timeline->selector, take_thread, timeline);
        vector_for_each (each, &timeline->with_samples) {
            struct followed *thread = *each;
            if (is_absence_limited(timeline, thread))
                thread->displaced_ticks += weight_of_absence(timeline, thread, timeline->next_tick);
            thread->timer_samples = 0;
            update_group(timeline, thread);
        }
        timeline->with_samples.count = 0;
    }
}

static uint64_t elapsed_at(const struct timeline *timeline, uint64_t time)
{
    time = time < timeline->ended_at ? time : timeline->ended_at;
    return time > timeline->started_at ? time - timeline->started_at : 0;
}

/* The part of it that lies within the recording. */
static struct period period_of(const struct timeline *timeline, uint64_t from, uint64_t to)
{
    uint64_t start = elapsed_at(timeline, from);
    return (struct period){timeline->started_at + start, to > from ? elapsed_at(timeline, to) - start : 0};
}

/* Gives some of a thread's time to a stack. Time in a state that has a limit is the selector's to give. */
static void credit(struct timeline *timeline, struct followed *thread, const struct observation *observation,
                   bool is_selected, struct period period)
{
    uint64_t ticks = 0;

    if (timeline->scope == ALL_TIME) {
        ticks = (thread->toward_tick + period.length) / timeline->interval;
        thread->toward_tick = (thread->toward_tick + period.length) % timeline->interval;
    }
    if (!is_selected || group_of(timeline, observation) != NO_GROUP)
        return;
    if (timeline->scope == TIME_OFF_CPU)
        add(timeline, observation, period.length > 0, period.length, period);
    else
        add(timeline, observation, ticks, ticks * timeline->interval, period);
}

/* Divides the unsampled time among the absences that stand for it. */
static void settle_shares(struct timeline *timeline, struct followed *thread)
{
    double owed = (double)(thread->totals.unreported - thread->credited.unreported), sum = 0;

    if (!thread->shares.count)
        return;
    vector_for_each (share, &thread->shares)
        sum += (double)share->size;
    vector_for_each (share, &thread->shares)
        credit(timeline, thread, &share->observation, share->is_selected,
               (struct period){share->time, (uint64_t)(owed * (double)share->size / sum)});
    thread->credited.unreported = thread->totals.unreported;
    thread->shares.count = 0;
}

static void credit_absence(struct timeline *timeline, struct followed *thread, enum kernel_state state,
                           struct period period, uint64_t weight)
{
    struct share share = {thread->absent, thread->is_absence_selected,
                          weight > 1 ? (weight - 1) * period.length : 0, period.start};

    share.observation.key.state.kernel = (uint8_t)state;
    credit(timeline, thread, &share.observation, share.is_selected, period);
    if (!share.size)
        return;
    /* The last shares stay, for the time that follows them. */
    if (thread->shares.count == SHARES_PER_SETTLEMENT)
        settle_shares(timeline, thread);
    vector_push(&thread->shares, share);
}

/* `woken_at` is 0 if the thread has not been woken. */
static void count_absence(struct timeline *timeline, struct followed *thread, uint64_t woken_at,
                          uint64_t until)
{
    if (!thread->left_at || until <= thread->counted_until)
        return;
    uint64_t weight = weight_of_absence(timeline, thread, until);
    woken_at = woken_at >= thread->left_at && woken_at < until ? woken_at : until;
    woken_at = woken_at > thread->counted_until ? woken_at : thread->counted_until;
    credit_absence(timeline, thread, thread->absent.key.state.kernel,
                   period_of(timeline, thread->counted_until, woken_at), weight);
    credit_absence(timeline, thread, KERNEL_RUNNABLE, period_of(timeline, woken_at, until), weight);
    thread->counted_until = until;
}

static void end_absence(struct timeline *timeline, struct followed *thread, uint64_t woken_at, uint64_t until)
{
    count_absence(timeline, thread, woken_at, until);
    thread->left_at = 0;
    update_group(timeline, thread);
}

static void credit_running(struct timeline *timeline, struct followed *thread, uint64_t until)
{
    uint64_t length = thread->totals.running - thread->credited.running;

    if (timeline->scope == ALL_TIME)
        credit(timeline, thread, &thread->running, thread->is_running_selected,
               (struct period){until - length, length});
    thread->credited.running = thread->totals.running;
}

static void note_totals(const struct timeline *timeline, struct followed *thread,
                        const struct thread_totals *totals, uint64_t time)
{
    /* A survey can overtake the ring. */
    if (time > timeline->ended_at || totals->running < thread->totals.running ||
        totals->unreported < thread->totals.unreported)
        return;
    thread->totals = *totals;
    if (time < timeline->started_at)
        thread->credited = *totals;
}

static struct followed *follow(struct timeline *timeline, const struct sample *sample)
{
    struct followed *thread = map_get(&timeline->threads, sample->tid);

    if (!thread) {
        thread = alloc_zeroed(1, sizeof(*thread));
        /* Threads that live for less than a tick get one in proportion, since each starts somewhere else in
         * it. */
        *thread = (struct followed){
            .pid = sample->pid,
            .tid = sample->tid,
            .slot = selector_add(&timeline->selector, thread),
            .toward_tick =
                timeline->interval ? (uint64_t)sample->tid * 0x9e3779b97f4a7c15U % timeline->interval : 0};
        map_put(&timeline->threads, sample->tid, thread);
    }
    note_totals(timeline, thread, &sample->totals, sample->header.time);
    return thread;
}

static void take_timer_sample(struct timeline *timeline, const struct sample *sample,
                              const struct observation *observation)
{
    bool is_limited = observation && group_of(timeline, observation) != NO_GROUP;
    bool is_inside = sample->header.time >= timeline->started_at && sample->header.time <= timeline->ended_at;
    struct period instant = {sample->header.time, 0};

    if (timeline->scope == TIME_ON_CPU && !is_limited) {
        if (observation && is_inside)
            add(timeline, observation, sample->weight, sample->weight * timeline->interval, instant);
        return;
    }
    struct followed *thread = follow(timeline, sample);
    if (thread->timer_samples && !is_limited) { /* `running` is still waiting for its tick */
        thread->credited.running = thread->totals.running;
        if (observation)
            add(timeline, observation, sample->weight, sample->weight * timeline->interval, instant);
        return;
    }
    thread->is_running_selected = observation;
    thread->has_run = true;
    if (observation)
        thread->running = *observation;
    credit_running(timeline, thread, sample->header.time);
    if (is_limited && is_inside && !thread->timer_samples)
        vector_push(&timeline->with_samples, thread);
    thread->timer_samples += is_limited && is_inside ? sample->weight : 0;
    update_group(timeline, thread);
}

void timeline_take_sample(struct timeline *timeline, const struct sample *sample,
                          const struct observation *observation)
{
    uint64_t time = sample->header.time;

    advance(timeline, time);
    if (sample->cause == CAUSE_TIMER && timeline->scope != TIME_OFF_CPU)
        take_timer_sample(timeline, sample, observation);
    if (sample->cause == CAUSE_TIMER || timeline->scope == TIME_ON_CPU)
        return;

    /* If the thread's return was lost, it was back by now. */
    struct followed *thread = follow(timeline, sample);
    if (time < thread->left_at)
        return;
    end_absence(timeline, thread, 0, time);
    thread->left_at = thread->counted_until = time;
    thread->weight = sample->weight;
    thread->is_absence_selected = observation;
    if (observation)
        thread->absent = *observation;
    update_group(timeline, thread);
}

/* A thread that the timer never hit has run somewhere on its way from one absence to the next. */
static void credit_rest(struct timeline *timeline, struct followed *thread, uint64_t time)
{
    if (!thread->shares.count)
        vector_push(&thread->shares,
                    (struct share){thread->absent, thread->is_absence_selected, 1, thread->counted_until});
    settle_shares(timeline, thread);
    if (!thread->has_run) {
        thread->running = thread->absent;
        thread->is_running_selected = thread->is_absence_selected;
    }
    credit_running(timeline, thread, time);
}

static void free_thread(void *thread)
{
    vector_free(&((struct followed *)thread)->shares);
    free(thread);
}

static void forget(struct timeline *timeline, struct followed *thread, uint64_t time)
{
    end_absence(timeline, thread, 0, time);
    credit_rest(timeline, thread, time);
    /* Its last timer samples have no tick to wait for. */
    for (size_t i = 0; thread->timer_samples && i < timeline->with_samples.count; i++) {
        if (timeline->with_samples.items[i] == thread) {
            add(timeline, &thread->running, 1, thread->timer_samples * timeline->interval,
                (struct period){time, 0});
            timeline->with_samples.items[i] = timeline->with_samples.items[--timeline->with_samples.count];
        }
    }
    selector_remove(&timeline->selector, thread->slot);
    free_thread(map_remove(&timeline->threads, thread->tid));
}

void timeline_take_event(struct timeline *timeline, const struct thread_event *event)
{
    struct followed *thread = map_get(&timeline->threads, event->tid);

    advance(timeline, event->header.time);
    if (!thread)
        return;
    note_totals(timeline, thread, &event->totals, event->header.time);
    if (event->header.type == RECORD_EXIT)
        forget(timeline, thread, event->header.time);
    else if (thread->left_at == event->left_at)
        end_absence(timeline, thread, event->woken_at, event->header.time);
}

void timeline_settle(struct timeline *timeline, uint64_t time)
{
    advance(timeline, time);
    map_for_each (struct followed, thread, &timeline->threads) {
        count_absence(timeline, thread, 0, time);
        settle_shares(timeline, thread);
    }
}

void timeline_carry(struct timeline *timeline, struct merger *merger)
{
    map_for_each (struct followed, thread, &timeline->threads) {
        thread->absent.key = merger_key(merger, &thread->absent.key);
        thread->running.key = merger_key(merger, &thread->running.key);
    }
}

void timeline_forget_process(struct timeline *timeline, uint32_t pid, uint64_t time)
{
    VECTOR(struct followed *) ending = {0};

    advance(timeline, time);
    map_for_each (struct followed, thread, &timeline->threads)
        if (thread->pid == pid)
            vector_push(&ending, thread);
    vector_for_each (thread, &ending)
        forget(timeline, *thread, time);
    vector_free(&ending);
}

void timeline_free(struct timeline *timeline)
{
    map_clear(&timeline->threads, free_thread);
    selector_free(&timeline->selector);
    vector_free(&timeline->with_samples);
}
