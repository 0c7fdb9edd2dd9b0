#include "events/timed.h"

void timed_open(struct active_event *event, enum timeline_scope scope)
{
    struct timeline *timeline = event->state;

    *timeline = (struct timeline){.scope = scope,
                                  .interval = event->spec->interval,
                                  .event = event->index,
                                  .accounting = &event->context->accounting};
    if (event->spec->traits->has_ticks)
        timeline->selection = event->context->selection;
    if (scope == TIME_OFF_CPU)
        timeline->selection.shortest_wait = event->context->selection.shortest_wait;
    timeline_init(timeline);
}

void timed_enable_ticks(const struct active_event *event)
{
    programs_enable_timer(event->context->programs, event->spec->interval);
    programs_settings(event->context->programs)->samples_every_tick = true;
}

void timed_take_observation(struct active_event *event, const struct sample *sample,
                            const struct observation *observation)
{
    if (sample_is_tick(sample) || sample_is_absence(sample))
        timeline_take_sample(event->state, sample, observation);
}

void timed_take_sample(struct active_event *event, struct walked_sample *walked, bool is_wanted)
{
    struct observation observation = is_wanted ? walked_sample_observe(walked) : (struct observation){0};

    timed_take_observation(event, walked->sample, is_wanted ? &observation : NULL);
}

void timed_take_thread_event(struct active_event *event, struct target *target,
                             const struct thread_event *record)
{
    (void)target;
    if (record->header.type == RECORD_RETURN || record->header.type == RECORD_EXIT)
        timeline_take_event(event->state, record);
}

void timed_flush(struct active_event *event, uint64_t time)
{
    timeline_settle(event->state, time);
}

void timed_carry(struct active_event *event, struct merger *merger)
{
    timeline_carry(event->state, merger);
}

void timed_detach(struct active_event *event, struct target *target, uint64_t time)
{
    timeline_forget_process(event->state, (uint32_t)target_pid(target), time);
}

void timed_close(struct active_event *event)
{
    timeline_free(event->state);
}
