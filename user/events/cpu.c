/* `cpu`: each tick of the timer stands for one interval of its thread's time on the CPU. */
#include "base/clock.h"
#include "events/timed.h"

static int open_event(struct active_event *event)
{
    timed_open(event, TIME_ON_CPU);
    timed_enable_ticks(event);
    return 0;
}

static bool wants(const struct active_event *event, const struct walked_sample *walked)
{
    (void)event;
    return sample_is_tick(walked->sample);
}

const struct event_type cpu_event = {
    .traits.name = "cpu",
    .traits.aliases = {"cpu-clock", "task-clock"},
    .traits.title = "CPU",
    .traits.description = "time on the CPU",
    .traits.when_empty = "no thread was on a CPU when the timer ticked; for an idle JVM, try -e wall",
    .traits.is_cpu_time = true,
    .traits.unit = UNIT_NANOSECONDS,
    .traits.interval = 10 * MILLISECOND,
    .traits.has_ticks = true,
    .traits.sample_type = "cpu",
    .traits.counts_otlp_samples = true,
    .traits.pyroscope_name = "process_cpu",
    .traits.jfr_types = {{.name = "jdk.ExecutionSample",
                          .label = "CPU sample",
                          .fields = {JFR_FIELDS_OF_SAMPLE, {"state", JFR_VALUE_NO_STATE}},
                          .is_per_sample = true}},
    .traits.is_main_jfr_event = true,
    .open = open_event,
    .wants = wants,
    .take_sample = timed_take_sample,
    TIMED_EVENT,
};
