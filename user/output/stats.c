#include <jansson.h>

#include "base/clock.h"
#include "output/writers.h"

void write_stats(FILE *stream, const struct view *view)
{
    const struct profile_facts *facts = &view->profile->facts;
    const struct {
        const char *name;
        uint64_t value;
    } numbers[] = {
        {"samples", facts->samples},
        {"whole", facts->whole},
        {"broken", facts->samples - facts->whole},
        {"lost", facts->lost},
        {"coarse_leaves", facts->coarse_leaves},
        {"started_at_ns", facts->started_at},
        {"duration_ns", facts->duration},
        {"interval_ns", facts->interval},
        {"profiler_cpu_ns", clock_read(CLOCK_PROCESS_CPUTIME_ID)},
    };
    json_t *stats = json_object(), *reasons = json_object();

    for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++)
        json_object_set_new(stats, numbers[i].name, json_integer((json_int_t)numbers[i].value));
    vector_for_each (broken, &facts->broken)
        json_object_set_new(reasons, broken->reason, json_integer((json_int_t)broken->samples));
    json_object_set_new(stats, "broken_by_reason", reasons);
    json_dumpf(stats, stream, JSON_INDENT(2));
    putc('\n', stream);
    json_decref(stats);
}
