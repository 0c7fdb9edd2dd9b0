/* `wall`: every thread's time. That on the CPU is sampled by the timer, and that off it is measured. */
#include "base/clock.h"
#include "events/timed.h"

static int open_event(struct active_event *event)
{
    timed_open(event, ALL_TIME);
    timed_enable_ticks(event);
    programs_enable_switches(event->context->programs, true);
    return 0;
}

static bool wants(const struct active_event *event, const struct walked_sample *walked)
{
    (void)event;
    return sample_is_tick(walked->sample) || sample_is_absence(walked->sample);
}

const struct event_type wall_event = {
    .traits.name = "wall",
    .traits.title = "Wall-clock",
    .traits.description = "every thread's time, whether it runs or not",
    .traits.unit = UNIT_NANOSECONDS,
    .traits.interval = 10 * MILLISECOND,
    .traits.includes_waiting = true,
    .traits.has_ticks = true,
    .traits.sample_type = "wall",
    .traits.jfr_types = {{.name = "profiler.WallClockSample",
                          .label = "Wall-clock samples",
                          .fields = {JFR_FIELDS_OF_SAMPLE,
                                     {"state", JFR_VALUE_STATE},
                                     {"samples", JFR_VALUE_SAMPLES_AS_INT},
                                     {"timeSpan", JFR_VALUE_TIME_SPAN}}}},
    .open = open_event,
    .wants = wants,
    .take_sample = timed_take_sample,
    .take_thread_event = timed_take_thread_event,
    TIMED_EVENT,
};
