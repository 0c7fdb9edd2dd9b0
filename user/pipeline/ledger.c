#include "pipeline/ledger.h"

#include "base/clock.h"

#define for_each_timeline(timeline, ledger)                                                                  \
    for (struct timeline *timeline = (ledger)->timelines;                                                    \
         timeline < (ledger)->timelines + (ledger)->timeline_count; timeline++)

static enum event_kind kind_of(const struct ledger *ledger, uint32_t event)
{
    return ledger->profile->facts.events.items[event].kind;
}

static void enter(struct ledger *ledger, uint32_t event, const struct observation *observation,
                  struct profile_value value, struct period period, uint64_t samples_taken)
{
    struct profile_facts *facts = &ledger->profile->facts;
    struct sample_counts *counts = &facts->quality.events[event];
    struct profile_key key = observation->key;

    key.event = event;
    period.start += ledger->clock_offset;
    period.start = period.start > facts->period.start ? period.start : facts->period.start;
    profile_add(ledger->profile, &key, value, period);
    counts_add_samples(counts, samples_taken, observation->broken_reason);
    counts->inferred_leaves += observation->has_coarse_leaf ? samples_taken : 0;
    counts->approximate += observation->is_approximate ? samples_taken : 0;
}

static void enter_time(void *ledger, uint32_t event, const struct observation *observation,
                       struct profile_value value, struct period period)
{
    enter(ledger, event, observation, value, period, value.samples);
}

static void charge_owners(void *context, uint32_t event, const struct observation *waiter,
                          struct profile_value value, struct period period)
{
    (void)event, (void)value;
    lock_owners_charge(&((struct ledger *)context)->owners, waiter, period);
}

static void add_timeline(struct ledger *ledger, uint32_t index, enum timeline_scope scope,
                         const struct selection *selection)
{
    const struct event *event = &ledger->profile->facts.events.items[index];
    struct timeline *timeline = &ledger->timelines[ledger->timeline_count++];

    *timeline = (struct timeline){.scope = scope,
                                  .interval = event->interval,
                                  .event = index,
                                  .add = event->kind == EVENT_LOCK_OWNER ? charge_owners : enter_time,
                                  .context = ledger};
    if (event->kind == EVENT_CPU || event->kind == EVENT_WALL)
        timeline->selection = *selection;
    timeline_init(timeline);
}

void ledger_init(struct ledger *ledger, struct profile *profile, const struct selection *selection)
{
    size_t next_other = CAUSE_OTHER;

    *ledger = (struct ledger){.profile = profile, .started_at = UINT64_MAX, .ended_at = UINT64_MAX};
    for (uint32_t index = 0; index < profile->facts.events.count; index++) {
        enum event_kind kind = kind_of(ledger, index);
        if (kind == EVENT_ALLOC || kind == EVENT_EXCEPTION)
            ledger->event_by_cause[kind == EVENT_ALLOC ? CAUSE_ALLOCATION : CAUSE_EXCEPTION] = index;
        else if (kind == EVENT_OTHER)
            ledger->event_by_cause[next_other++] = index;
        else
            add_timeline(ledger, index,
                         kind == EVENT_WALL                ? ALL_TIME
                         : event_traits(kind)->is_duration ? TIME_OFF_CPU
                                                           : TIME_ON_CPU,
                         selection);
        if (kind == EVENT_LOCK_OWNER) {
            ledger->follows_owners = true;
            ledger->owners = (struct lock_owners){.profile = profile,
                                                  .interval = profile->facts.events.items[index].interval,
                                                  .event = index,
                                                  .add = enter_time,
                                                  .context = ledger};
        }
    }
}

static void read_clock_offset(struct ledger *ledger)
{
    ledger->clock_offset = clock_read(CLOCK_REALTIME) - clock_now();
}

void ledger_start(struct ledger *ledger, uint64_t time, uint64_t long_absence)
{
    ledger->started_at = ledger->settled_at = time;
    read_clock_offset(ledger);
    ledger->profile->facts.period.start = time + ledger->clock_offset;
    for_each_timeline (timeline, ledger) {
        timeline->long_absence = long_absence;
        timeline_start(timeline, time);
    }
}

void ledger_set_end(struct ledger *ledger, uint64_t time)
{
    ledger->ended_at = time;
    for_each_timeline (timeline, ledger)
        timeline_set_end(timeline, time);
}

static void take_hook(struct ledger *ledger, const struct sample *sample, const struct sighting *sighting)
{
    uint32_t event = ledger->event_by_cause[sample->cause];
    uint64_t interval = ledger->profile->facts.events.items[event].interval, time = sample->header.time;
    uint64_t weight = sample->weight * sample->amount;

    if (weight && sighting->is_selected && time >= ledger->started_at && time <= ledger->ended_at)
        enter(ledger, event, sighting->class ? &sighting->with_class : &sighting->whole,
              (struct profile_value){weight / interval, weight}, (struct period){time, 0}, 1);
}

static bool is_about_locks(enum event_kind kind)
{
    return kind == EVENT_LOCK || kind == EVENT_LOCK_OWNER;
}

/* Returns NULL if the sighting does not count for such an event. */
static const struct observation *observation_for(enum event_kind kind, const struct sample *sample,
                                                 const struct sighting *sighting)
{
    if (!sighting->is_selected)
        return NULL;
    if (is_about_locks(kind))
        return sighting->class ? &sighting->with_class : NULL;
    if (kind == EVENT_SAFEPOINT)
        return sample->flags & SAMPLE_IN_SYNCHRONIZATION && sighting->must_stop_for_safepoints
                   ? &sighting->whole
                   : NULL;
    return &sighting->whole;
}

void ledger_take_sample(struct ledger *ledger, const struct sample *sample, const struct sighting *sighting)
{
    if (sample->cause >= CAUSE_ALLOCATION) {
        take_hook(ledger, sample, sighting);
        return;
    }
    for_each_timeline (timeline, ledger)
        timeline_take_sample(timeline, sample,
                             observation_for(kind_of(ledger, timeline->event), sample, sighting));
    if (ledger->follows_owners)
        lock_owners_take_sample(&ledger->owners, sample, sighting);
}

void ledger_take_event(struct ledger *ledger, const struct thread_event *event)
{
    /* The way back to the CPU is part of a wait for a lock. */
    struct thread_event without_wakeup = *event;

    without_wakeup.woken_at = 0;
    for_each_timeline (timeline, ledger)
        if (event->header.type != RECORD_OWNER)
            timeline_take_event(timeline,
                                is_about_locks(kind_of(ledger, timeline->event)) ? &without_wakeup : event);
    if (ledger->follows_owners)
        lock_owners_take_event(&ledger->owners, event);
}

void ledger_tidy(struct ledger *ledger, uint64_t time)
{
    for_each_timeline (timeline, ledger) {
        if (kind_of(ledger, timeline->event) == EVENT_LOCK_OWNER) {
            timeline_settle(timeline, time);
            lock_owners_settle(&ledger->owners, time, false);
        }
    }
    ledger->profile->facts.period.length = time - ledger->settled_at;
}

void ledger_settle(struct ledger *ledger, uint64_t time)
{
    for_each_timeline (timeline, ledger)
        timeline_settle(timeline, time);
    if (ledger->follows_owners)
        lock_owners_settle(&ledger->owners, time, true);
    ledger->profile->facts.period.length = time - ledger->settled_at;
    ledger->settled_at = time;
}

void ledger_carry(struct ledger *ledger, struct merger *merger)
{
    for_each_timeline (timeline, ledger)
        timeline_carry(timeline, merger);
    lock_owners_carry(&ledger->owners, merger);
    read_clock_offset(ledger);
    merger->to->facts.period = (struct period){ledger->settled_at + ledger->clock_offset, 0};
}

void ledger_forget_process(struct ledger *ledger, uint32_t pid, uint64_t time)
{
    time = time < ledger->ended_at ? time : ledger->ended_at;
    for_each_timeline (timeline, ledger)
        timeline_forget_process(timeline, pid, time);
    lock_owners_forget_process(&ledger->owners, pid, time);
}

void ledger_free(struct ledger *ledger)
{
    for_each_timeline (timeline, ledger)
        timeline_free(timeline);
    lock_owners_free(&ledger->owners);
}
