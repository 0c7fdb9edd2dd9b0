/* `offcpu`: each absence from the CPU counts for its length, at the stack where the thread left. */
#include "events/timed.h"

static int open_event(struct active_event *event)
{
    timed_open(event, TIME_OFF_CPU);
    programs_enable_switches(event->context->programs, true);
    return 0;
}

static bool wants(const struct active_event *event, const struct walked_sample *walked)
{
    (void)event;
    return sample_is_absence(walked->sample);
}

const struct event_type offcpu_event = {
    .traits.name = "offcpu",
    .traits.title = "Off-CPU",
    .traits.description = "time off the CPU",
    .traits.unit = UNIT_NANOSECONDS,
    .traits.is_duration = true,
    .traits.includes_waiting = true,
    .traits.sample_type = "off_cpu",
    .traits.jfr_types = {{.name = "hotwalk.OffCpu",
                          .label = "Time off the CPU",
                          .fields = {JFR_FIELDS_OF_DURATION}}},
    .open = open_event,
    .wants = wants,
    .take_sample = timed_take_sample,
    .take_thread_event = timed_take_thread_event,
    TIMED_EVENT,
};
