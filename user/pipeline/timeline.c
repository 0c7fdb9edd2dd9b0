#include "pipeline/timeline.h"

struct followed {
    uint32_t pid, tid;
    size_t slot;

    uint64_t left_at; /* 0 unless it is absent, in a selected state */
    uint64_t weight;
    struct observation absent;

    /* Only under a limit: its timer samples since the last tick, and the ticks of absence that gave way to
     * those. */
    uint64_t timer_samples, displaced_ticks;
    struct observation running;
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
                uint64_t weight)
{
    if (!samples && !weight)
        return;
    profile_add(timeline->profile, &observation->key, samples, weight, observation->broken_reason);
    timeline->profile->facts.coarse_leaves += observation->has_coarse_leaf ? samples : 0;
}

static void update_group(struct timeline *timeline, const struct followed *thread)
{
    selector_move(&timeline->selector, thread->slot,
                  thread->timer_samples ? group_of(timeline, &thread->running)
                  : thread->left_at     ? group_of(timeline, &thread->absent)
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
        (uint64_t)(weight * (double)(ticks * timeline->interval) + 0.5));
}

static void advance(struct timeline *timeline, uint64_t time)
{
    for (; timeline->next_tick <= time && timeline->next_tick <= timeline->ended_at;
         timeline->next_tick += timeline->interval) {
        selector_tick(&timeline->selector, take_thread, timeline);
        vector_for_each (each, &timeline->with_samples) {
            struct followed *thread = *each;
            if (thread->left_at && group_of(timeline, &thread->absent) != NO_GROUP)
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

/* What a stretch of time is worth: the ticks in it, or its nanoseconds. The weight lengthens it before the
 * ticks are counted, since a tick falls in few of a storm's absences. */
static uint64_t measure(const struct timeline *timeline, uint64_t from, uint64_t to, uint64_t weight)
{
    uint64_t start = elapsed_at(timeline, from), length = (elapsed_at(timeline, to) - start) * weight;

    return timeline->counts_ticks
               ? ((start + timeline->interval / 2) % timeline->interval + length) / timeline->interval
               : length;
}

static void credit_absence(struct timeline *timeline, const struct followed *thread, uint64_t woken_at,
                           uint64_t until)
{
    uint64_t weight = weight_of_absence(timeline, thread, until);
    uint64_t asleep = measure(timeline, thread->left_at, woken_at, weight),
             queued = measure(timeline, woken_at, until, weight);
    struct observation runnable = thread->absent;

    runnable.key.state.kernel = KERNEL_RUNNABLE;
    if (timeline->counts_ticks) {
        add(timeline, &thread->absent, asleep, asleep * timeline->interval);
        add(timeline, &runnable, queued, queued * timeline->interval);
    } else {
        add(timeline, &thread->absent, asleep > 0, asleep);
        add(timeline, &runnable, queued && !asleep, queued);
    }
}

/* `woken_at` is 0 if the thread has not been woken. */
static void end_absence(struct timeline *timeline, struct followed *thread, uint64_t woken_at, uint64_t until)
{
    if (thread->left_at && until > thread->left_at && group_of(timeline, &thread->absent) == NO_GROUP)
        credit_absence(timeline, thread, woken_at >= thread->left_at && woken_at < until ? woken_at : until,
                       until);
    thread->left_at = 0;
    update_group(timeline, thread);
}

static struct followed *follow(struct timeline *timeline, const struct sample *sample)
{
    struct followed *thread = map_get(&timeline->threads, sample->tid);

    if (!thread) {
        thread = alloc_zeroed(1, sizeof(*thread));
        *thread = (struct followed){
            .pid = sample->pid, .tid = sample->tid, .slot = selector_add(&timeline->selector, thread)};
        map_put(&timeline->threads, sample->tid, thread);
    }
    return thread;
}

static void take_timer_sample(struct timeline *timeline, const struct sample *sample,
                              const struct observation *observation)
{
    if (group_of(timeline, observation) == NO_GROUP) {
        add(timeline, observation, 1, timeline->interval);
        return;
    }
    struct followed *thread = follow(timeline, sample);
    if (!thread->timer_samples++)
        vector_push(&timeline->with_samples, thread);
    thread->running = *observation;
    update_group(timeline, thread);
}

void timeline_take_sample(struct timeline *timeline, const struct sample *sample,
                          const struct observation *observation)
{
    uint64_t time = sample->header.time;

    advance(timeline, time);
    if (sample->cause == CAUSE_TIMER) {
        if (observation && time >= timeline->started_at && time <= timeline->ended_at)
            take_timer_sample(timeline, sample, observation);
        return;
    }

    /* A survey can overtake the ring. And if the thread's return was lost, it was back by now. */
    struct followed *thread = follow(timeline, sample);
    if (time < thread->left_at)
        return;
    end_absence(timeline, thread, 0, time);
    if (observation) {
        thread->left_at = time;
        thread->weight = sample->weight;
        thread->absent = *observation;
        update_group(timeline, thread);
    }
}

static void forget(struct timeline *timeline, struct followed *thread, uint64_t time)
{
    end_absence(timeline, thread, 0, time);
    /* Its last timer samples have no tick to wait for. */
    for (size_t i = 0; thread->timer_samples && i < timeline->with_samples.count; i++) {
        if (timeline->with_samples.items[i] == thread) {
            add(timeline, &thread->running, 1, thread->timer_samples * timeline->interval);
            timeline->with_samples.items[i] = timeline->with_samples.items[--timeline->with_samples.count];
        }
    }
    selector_remove(&timeline->selector, thread->slot);
    free(map_remove(&timeline->threads, thread->tid));
}

void timeline_take_event(struct timeline *timeline, const struct thread_event *event)
{
    struct followed *thread = map_get(&timeline->threads, event->tid);

    advance(timeline, event->header.time);
    if (thread && event->header.type == RECORD_EXIT)
        forget(timeline, thread, event->header.time);
    else if (thread && thread->left_at == event->left_at)
        end_absence(timeline, thread, event->woken_at, event->header.time);
}

void timeline_forget_process(struct timeline *timeline, uint32_t pid, uint64_t time)
{
    VECTOR(struct followed *) ending = {0};

    advance(timeline, time);
    for (size_t i = 0; i < timeline->threads.capacity; i++) {
        struct followed *thread = timeline->threads.slots[i].value;
        if (thread && thread->pid == pid)
            vector_push(&ending, thread);
    }
    vector_for_each (thread, &ending)
        forget(timeline, *thread, time);
    vector_free(&ending);
}

void timeline_free(struct timeline *timeline)
{
    map_clear(&timeline->threads, free);
    selector_free(&timeline->selector);
    vector_free(&timeline->with_samples);
}
