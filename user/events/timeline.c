#include "events/timeline.h"

/* So many weighted absences share the unsampled time between them. */
enum { SHARES_PER_SETTLEMENT = 64, SHARES_PER_POOLED_SETTLEMENT = 1024 };

/* A claim on the time of the absences that were not sampled. */
struct share {
    struct observation observation;
    bool is_selected;
    uint64_t size, time;
};

struct timeline_thread {
    uint32_t pid, tid;

    uint64_t left_at;       /* 0 unless it is absent */
    uint64_t counted_until; /* how much of the absence has been credited */
    uint64_t weight;
    /* A wait is one absence, or several if the thread woke only to try a monitor again. */
    uint64_t wait_began_at;
    uint64_t withheld_since; /* from when the wait has not been credited, for being too short so far; or 0 */
    struct observation absent; /* the last absence */
    bool is_absence_selected;
    struct tick_limit *limit; /* that has it among its absent threads, or NULL */
    size_t place_in_limit;

    uint64_t unreported; /* BPF's sum of the absences that were not sampled */
    int64_t owed;        /* the time that its shares have yet to be given */
    /* At the end of its last sampled absence, and what the timer has given it since */
    uint64_t returned_at, unreported_at_return, timer_time;
    VECTOR(struct share) shares;
    bool has_many_shares;
    /* Its time off the CPU is cut into intervals, and each has its tick at a random place. */
    uint64_t place_in_interval, place_of_tick;
};

struct timer_sample {
    struct observation observation;
    uint64_t weight;
};

/* Returns NULL if threads in the observation's state have no limit. */
static struct tick_limit *limit_of(struct timeline *timeline, const struct observation *observation)
{
    struct tick_limit *limit =
        &timeline->limits[timeline->selection.per_tick ? 0 : label_set_state(&observation->labels).jvm];
    return limit->selector.quota ? limit : NULL;
}

#define for_each_limit(limit, timeline)                                                                      \
    for (struct tick_limit *limit = (timeline)->limits; limit < (timeline)->limits + JVM_STATE_COUNT; limit++)

static uint64_t draw_place_of_tick(const struct timeline *timeline)
{
    return (uint64_t)(drand48() * (double)timeline->interval);
}

void timeline_init(struct timeline *timeline)
{
    timeline->pool = alloc_zeroed(1, sizeof(*timeline->pool));
    timeline->pool->place_of_tick = draw_place_of_tick(timeline);
    for (size_t state = 0; state < JVM_STATE_COUNT; state++)
        timeline->limits[state].selector.quota = timeline->selection.per_tick_in[state];
    if (timeline->selection.per_tick)
        timeline->limits[0].selector.quota = timeline->selection.per_tick;
    for_each_limit (limit, timeline)
        timeline->has_limits |= limit->selector.quota != 0;
}

static void add(struct timeline *timeline, const struct observation *observation, uint64_t samples,
                uint64_t weight, struct period period)
{
    if (!samples && !weight)
        return;
    if (timeline->divert)
        timeline->divert(timeline->divert_context, observation, period);
    else
        accounting_add(timeline->accounting, timeline->event, observation,
                       (struct profile_value){samples, weight}, period, samples);
}

/* Lists the thread under the limit that its present absence falls under, if any. */
static void update_limit(struct timeline *timeline, struct timeline_thread *thread)
{
    struct tick_limit *limit = thread->limit;

    if (limit) {
        struct timeline_thread *last = limit->absent.items[--limit->absent.count];
        last->place_in_limit = thread->place_in_limit;
        limit->absent.items[last->place_in_limit] = last;
    }
    limit = thread->limit =
        thread->left_at && thread->is_absence_selected ? limit_of(timeline, &thread->absent) : NULL;
    if (limit) {
        thread->place_in_limit = limit->absent.count;
        vector_push(&limit->absent, thread);
    }
}

static uint64_t weight_of_absence(const struct timeline *timeline, const struct timeline_thread *thread,
                                  uint64_t until)
{
    return until >= thread->left_at + timeline->accounting->long_absence ? 1 : thread->weight;
}

struct tick {
    struct timeline *timeline;
    const struct tick_limit *limit;
};

/* The absent threads are numbered first, and then the timer's samples. */
static void take_chosen(void *context, size_t index, double weight)
{
    struct timeline *timeline = ((struct tick *)context)->timeline;
    const struct tick_limit *limit = ((struct tick *)context)->limit;
    const struct observation *observation;
    uint64_t ticks;

    if (index < limit->absent.count) {
        observation = &limit->absent.items[index]->absent;
        ticks = weight_of_absence(timeline, limit->absent.items[index], timeline->next_tick);
    } else {
        observation = &limit->running.items[index - limit->absent.count].observation;
        ticks = limit->running.items[index - limit->absent.count].weight;
    }
    add(timeline, observation, ticks > 0, (uint64_t)(weight * (double)(ticks * timeline->interval) + 0.5),
        (struct period){timeline->next_tick, 0});
}

/* Each interval has one tick, at a random place, so that no rhythm can keep step with the ticks. */
static void advance(struct timeline *timeline, uint64_t time)
{
    if (!timeline->has_limits || timeline->accounting->started_at == UINT64_MAX)
        return;
    if (!timeline->next_tick)
        timeline->next_tick = timeline->accounting->started_at + draw_place_of_tick(timeline);
    while (timeline->next_tick <= time && timeline->next_tick <= timeline->accounting->ended_at) {
        for_each_limit (limit, timeline) {
            selector_tick(&limit->selector, limit->absent.count + limit->running.count, take_chosen,
                          &(struct tick){timeline, limit});
            limit->running.count = 0;
        }
        timeline->next_tick += timeline->interval + draw_place_of_tick(timeline) -
                               (timeline->next_tick - timeline->accounting->started_at) % timeline->interval;
    }
}

static uint64_t elapsed_at(const struct timeline *timeline, uint64_t time)
{
    time = time < timeline->accounting->ended_at ? time : timeline->accounting->ended_at;
    return time > timeline->accounting->started_at ? time - timeline->accounting->started_at : 0;
}

/* The part of it that lies within the recording. */
static struct period period_of(const struct timeline *timeline, uint64_t from, uint64_t to)
{
    uint64_t start = elapsed_at(timeline, from);
    return (struct period){timeline->accounting->started_at + start,
                           to > from ? elapsed_at(timeline, to) - start : 0};
}

/* How many of the thread's ticks fall into so much more of its time. */
static uint64_t count_ticks(const struct timeline *timeline, struct timeline_thread *thread, uint64_t length)
{
    uint64_t end = thread->place_in_interval + length;
    uint64_t ticks = thread->place_of_tick >= thread->place_in_interval && thread->place_of_tick < end;

    thread->place_in_interval = end % timeline->interval;
    if (end < timeline->interval)
        return ticks;
    thread->place_of_tick = draw_place_of_tick(timeline);
    return ticks + (end / timeline->interval - 1) + (thread->place_of_tick < thread->place_in_interval);
}

/* Gives some of a thread's time off the CPU to a stack. Time in a state that has a limit is the selector's to
 * give. */
static void credit(struct timeline *timeline, struct timeline_thread *thread,
                   const struct observation *observation, bool is_selected, struct period period)
{
    if (!is_selected || limit_of(timeline, observation))
        return;
    if (timeline->scope == TIME_OFF_CPU) {
        add(timeline, observation, period.length > 0, period.length, period);
        return;
    }
    uint64_t ticks = count_ticks(timeline, thread, period.length);
    add(timeline, observation, ticks, ticks * timeline->interval, period);
}

/* Divides the unsampled time among the absences that stand for it. */
static void settle_shares(struct timeline *timeline, struct timeline_thread *thread)
{
    int64_t paid = thread->owed > 0 ? thread->owed : 0;
    double sum = 0;

    if (!thread->shares.count)
        return;
    vector_for_each (share, &thread->shares)
        sum += (double)share->size;
    vector_for_each (share, &thread->shares)
        credit(timeline, thread, &share->observation, share->is_selected,
               (struct period){share->time, (uint64_t)((double)paid * (double)share->size / sum)});
    thread->owed -= paid;
    thread->shares.count = 0;
}

/* A thread with few weighted absences, or none, cannot tell where its own unsampled time went. Such threads
 * pool their time and their absences, since one's absence also stands for those of others like it. */
static void settle_or_pool_shares(struct timeline *timeline, struct timeline_thread *thread)
{
    struct timeline_thread *pool = timeline->pool;

    if (thread->has_many_shares) {
        settle_shares(timeline, thread);
        return;
    }
    vector_for_each (share, &thread->shares)
        vector_push(&pool->shares, *share);
    pool->owed += thread->owed;
    thread->owed = 0;
    thread->shares.count = 0;
}

static void credit_absence(struct timeline *timeline, struct timeline_thread *thread, bool is_selected,
                           enum kernel_state state, struct period period, uint64_t weight)
{
    struct share share = {thread->absent, is_selected, weight > 1 ? (weight - 1) * period.length : 0,
                          period.start};

    label_set_put_kernel_state(&share.observation.labels, state);
    credit(timeline, thread, &share.observation, share.is_selected, period);
    if (!share.size)
        return;
    /* The last shares stay, for the time that follows them. */
    if (thread->shares.count == SHARES_PER_SETTLEMENT) {
        settle_shares(timeline, thread);
        thread->has_many_shares = true;
    }
    vector_push(&thread->shares, share);
}

/* Returns whether the wait has lasted long enough to count. Its earlier absences are then made up for. */
static bool note_wait(struct timeline *timeline, struct timeline_thread *thread, uint64_t until)
{
    struct period wait = period_of(timeline, thread->wait_began_at, until);

    if (wait.length < timeline->selection.shortest_wait) {
        thread->withheld_since = thread->wait_began_at;
        return false;
    }
    if (thread->withheld_since)
        credit(timeline, thread, &thread->absent, thread->is_absence_selected,
               period_of(timeline, thread->withheld_since, thread->counted_until));
    thread->withheld_since = 0;
    if (wait.length && thread->is_absence_selected && !timeline->divert)
        accounting_note_wait(timeline->accounting, timeline->event, &thread->absent, wait);
    return true;
}

/* `woken_at` is 0 if the thread has not been woken. */
static void count_absence(struct timeline *timeline, struct timeline_thread *thread, uint64_t woken_at,
                          uint64_t until)
{
    if (!thread->left_at || until <= thread->counted_until)
        return;
    uint64_t weight = weight_of_absence(timeline, thread, until);
    bool is_selected = thread->is_absence_selected;
    if (timeline->scope == TIME_OFF_CPU)
        is_selected &= note_wait(timeline, thread, until);
    woken_at = woken_at >= thread->left_at && woken_at < until ? woken_at : until;
    woken_at = woken_at > thread->counted_until ? woken_at : thread->counted_until;
    credit_absence(timeline, thread, is_selected, label_set_state(&thread->absent.labels).kernel,
                   period_of(timeline, thread->counted_until, woken_at), weight);
    credit_absence(timeline, thread, is_selected, KERNEL_RUNNABLE, period_of(timeline, woken_at, until),
                   weight);
    thread->counted_until = until;
}

static void end_absence(struct timeline *timeline, struct timeline_thread *thread, uint64_t woken_at,
                        uint64_t until)
{
    count_absence(timeline, thread, woken_at, until);
    thread->left_at = 0;
    update_limit(timeline, thread);
}

static void note_unreported(const struct timeline *timeline, struct timeline_thread *thread,
                            uint64_t unreported, uint64_t time)
{
    /* A scan can overtake the ring. */
    if (time > timeline->accounting->ended_at || unreported < thread->unreported)
        return;
    if (time >= timeline->accounting->started_at)
        thread->owed += (int64_t)(unreported - thread->unreported);
    thread->unreported = unreported;
}

/* The kernel holds interrupts off while it takes a thread off the CPU, so the ticks of that microsecond go to
 * the next task. In a storm that adds up. What the timer has missed of the time on the CPU therefore goes to
 * the stacks at which the thread leaves. */
static void note_missed_ticks(const struct timeline *timeline, struct timeline_thread *thread,
                              const struct sample *departure)
{
    uint64_t time = departure->header.time;
    bool was_seen_throughout = thread->returned_at <= time &&
                               accounting_covers(timeline->accounting, thread->returned_at) &&
                               accounting_covers(timeline->accounting, time);

    if (timeline->scope == ALL_TIME && departure->weight > 1 && was_seen_throughout) {
        uint64_t absent = departure->unreported - thread->unreported_at_return;
        thread->owed += (int64_t)(time - thread->returned_at - absent - thread->timer_time);
    }
    thread->returned_at = 0;
}

static void begin_wait(const struct timeline *timeline, struct timeline_thread *thread,
                       const struct sample *departure, const struct observation *observation)
{
    bool is_for_monitor = observation && label_set_state(&observation->labels).reason == WAIT_MONITOR;
    uint64_t waited = is_for_monitor ? departure->amount : 0, began_at = departure->header.time - waited;

    if (began_at == thread->wait_began_at)
        return;
    thread->wait_began_at = began_at;
    thread->withheld_since = waited && timeline->selection.shortest_wait ? began_at : 0;
}

static void note_return(struct timeline *timeline, struct timeline_thread *thread,
                        const struct thread_event *event)
{
    end_absence(timeline, thread, event->woken_at, event->header.time);
    thread->returned_at = event->header.time;
    thread->unreported_at_return = event->unreported;
    thread->timer_time = 0;
}

static struct timeline_thread *find_or_add_thread(struct timeline *timeline, const struct sample *sample)
{
    struct timeline_thread *thread = map_get(&timeline->threads, sample->tid);

    if (!thread) {
        thread = alloc_zeroed(1, sizeof(*thread));
        *thread = (struct timeline_thread){
            .pid = sample->pid, .tid = sample->tid, .place_of_tick = draw_place_of_tick(timeline)};
        map_put(&timeline->threads, sample->tid, thread);
    }
    note_unreported(timeline, thread, sample->unreported, sample->header.time);
    return thread;
}

static void take_timer_sample(struct timeline *timeline, const struct sample *sample,
                              const struct observation *observation)
{
    struct timeline_thread *thread = map_get(&timeline->threads, sample->tid);
    uint64_t time = sample->header.time;

    if (thread)
        thread->timer_time += sample->weight * timeline->interval;
    if (!observation || !accounting_covers(timeline->accounting, time))
        return;
    struct tick_limit *limit = limit_of(timeline, observation);
    if (limit)
        vector_push(&limit->running, (struct timer_sample){*observation, sample->weight});
    else
        add(timeline, observation, sample->weight, sample->weight * timeline->interval,
            (struct period){time, 0});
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
    struct timeline_thread *thread = find_or_add_thread(timeline, sample);
    if (time < thread->left_at)
        return;
    end_absence(timeline, thread, 0, time);
    note_missed_ticks(timeline, thread, sample);
    begin_wait(timeline, thread, sample, observation);
    thread->left_at = thread->counted_until = time;
    thread->weight = sample->weight;
    thread->is_absence_selected = observation;
    if (observation)
        thread->absent = *observation;
    update_limit(timeline, thread);
}

static void free_thread(void *thread)
{
    vector_free(&((struct timeline_thread *)thread)->shares);
    free(thread);
}

static void forget(struct timeline *timeline, struct timeline_thread *thread, uint64_t time)
{
    end_absence(timeline, thread, 0, time);
    thread->has_many_shares &= thread->shares.count > 0;
    settle_or_pool_shares(timeline, thread);
    if (timeline->pool->shares.count >= SHARES_PER_POOLED_SETTLEMENT)
        settle_shares(timeline, timeline->pool);
    free_thread(map_remove(&timeline->threads, thread->tid));
}

void timeline_take_event(struct timeline *timeline, const struct thread_event *event)
{
    struct timeline_thread *thread = map_get(&timeline->threads, event->tid);

    advance(timeline, event->header.time);
    if (!thread)
        return;
    note_unreported(timeline, thread, event->unreported, event->header.time);
    if (event->header.type == RECORD_EXIT)
        forget(timeline, thread, event->header.time);
    else if (thread->left_at == event->left_at)
        note_return(timeline, thread, event);
}

void timeline_settle(struct timeline *timeline, uint64_t time)
{
    advance(timeline, time);
    map_for_each (struct timeline_thread, thread, &timeline->threads) {
        count_absence(timeline, thread, 0, time);
        settle_or_pool_shares(timeline, thread);
    }
    settle_shares(timeline, timeline->pool);
}

void timeline_carry(struct timeline *timeline, struct merger *merger)
{
    map_for_each (struct timeline_thread, thread, &timeline->threads)
        observation_carry(&thread->absent, merger);
    for_each_limit (limit, timeline)
        vector_for_each (sample, &limit->running)
            observation_carry(&sample->observation, merger);
}

void timeline_forget_process(struct timeline *timeline, uint32_t pid, uint64_t time)
{
    VECTOR(struct timeline_thread *) ending = {0};

    advance(timeline, time);
    map_for_each (struct timeline_thread, thread, &timeline->threads)
        if (thread->pid == pid)
            vector_push(&ending, thread);
    vector_for_each (thread, &ending)
        forget(timeline, *thread, time);
    vector_free(&ending);
}

void timeline_free(struct timeline *timeline)
{
    map_clear(&timeline->threads, free_thread);
    free_thread(timeline->pool);
    for_each_limit (limit, timeline) {
        vector_free(&limit->absent);
        vector_free(&limit->running);
    }
}
