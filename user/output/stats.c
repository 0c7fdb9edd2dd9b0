#include <jansson.h>

#include "base/clock.h"
#include "output/writers.h"

void write_stats(FILE *stream, struct view *view)
{
    const struct profile_facts *facts = &view->profile->facts;
    const struct quality *quality = &facts->quality;
    const struct {
        const char *name;
        uint64_t value;
    } numbers[] = {
        {"samples", quality->samples},
        {"whole", quality->whole},
        {"broken", quality->samples - quality->whole},
        {"lost", quality->lost},
        {"shed", quality->shed},
        {"coarse_leaves", quality->coarse_leaves},
        {"started_at_ns", facts->period.start},
        {"duration_ns", facts->period.length},
        {"interval_ns", event_list_timer(&facts->events)},
        {"profiler_cpu_ns", clock_read(CLOCK_PROCESS_CPUTIME_ID)},
    };
    json_t *stats = json_object(), *reasons = json_object();

    for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++)
        json_object_set_new(stats, numbers[i].name, json_integer((json_int_t)numbers[i].value));
    vector_for_each (broken, &quality->broken)
        json_object_set_new(reasons, broken->reason, json_integer((json_int_t)broken->samples));
    json_object_set_new(stats, "broken_by_reason", reasons);
    json_dumpf(stats, stream, JSON_INDENT(2));
    putc('\n', stream);
    json_decref(stats);
}
