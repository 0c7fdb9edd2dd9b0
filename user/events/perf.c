#include "events/perf.h"

#include <linux/perf_event.h>
#include <stdio.h>

#include "capture/skeleton.h"
#include "events/hooked.h"

uint64_t perf_default_interval(const char *name)
{
    const char *colon = strchr(name, ':');
    struct source counter;

    if (catalog_find_counter(name, &counter))
        return counter.period;
    return colon && colon != name && colon[1] && strlen(name) < EVENT_NAME_SIZE;
}

/* The table lets a recording have no more such events than there are slots. */
static int open_event(struct active_event *event)
{
    static const char *const kinds[] = {
        [SOURCE_COUNTER] = "counter", [SOURCE_TRACEPOINT] = "tracepoint", [SOURCE_FUNCTION] = "function"};
    struct programs *programs = event->context->programs;
    struct capture_bpf *bpf = programs_skeleton(programs);
    struct source source;
    char program[32];
    size_t slot = 0;
    int error = catalog_find(event->spec->name, &source);

    if (error)
        return error;
    while (bpf->rodata->perf_amounts[slot])
        slot++;
    /* perf counts out a hardware counter's period. Software events come one by one, for BPF to draw from: a
     * fixed period would keep step with a program that repeats itself. */
    source.period = source.type == PERF_TYPE_SOFTWARE ? 1 : event->spec->interval;
    bpf->rodata->perf_amounts[slot] = source.kind == SOURCE_COUNTER ? (uint32_t)source.period : 1;
    bpf->rodata->perf_hooks[slot] = hooked_open(event, USUAL_SAMPLES_PER_STRIDE);

    snprintf(program, sizeof(program), "on_%s_%zu", kinds[source.kind], slot);
    if (source.kind == SOURCE_FUNCTION)
        vector_push(&event->context->probes,
                    (struct probe){event->spec->name, programs_enable(programs, program), event->spec->name,
                                   .is_named_by_user = true});
    else
        programs_enable_on(programs, program, &source);
    return 0;
}

static void take_sample(struct active_event *event, struct walked_sample *walked, bool is_wanted)
{
    if (is_wanted)
        hooked_add(event, walked->sample, walked_sample_observe(walked));
}

const struct event_type perf_event = {
    .traits.unit = UNIT_COUNT,
    .traits.jfr_types = {{.name = "hotwalk.Sample",
                          .label = "Sample of another event",
                          .fields = {JFR_FIELDS_OF_INSTANT,
                                     {"event", JFR_VALUE_EVENT_NAME},
                                     {"samples", JFR_VALUE_SAMPLES},
                                     {"weight", JFR_VALUE_WEIGHT}}}},
    .open = open_event,
    .wants = hooked_wants,
    .take_sample = take_sample,
};
