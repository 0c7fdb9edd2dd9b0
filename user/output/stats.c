#include "base/clock.h"
#include "output/writers.h"
#include "profile/quality_json.h"

void write_stats(FILE *stream, struct view *view)
{
    const struct profile_facts *facts = &view->profile->facts;
    const struct {
        const char *name;
        uint64_t value;
    } numbers[] = {
        {"coarse_leaves", quality_total(&facts->quality).inferred_leaves}, /* its name in release 0.1.0 */
        {"started_at_ns", facts->period.start},
        {"duration_ns", facts->period.length},
        {"interval_ns", event_specs_timer(&facts->events)},
        {"profiler_cpu_ns", clock_read(CLOCK_PROCESS_CPUTIME_ID)},
    };
    json_t *stats = quality_to_json(facts);

    for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++)
        json_object_set_new(stats, numbers[i].name, json_integer((json_int_t)numbers[i].value));
    json_dumpf(stats, stream, JSON_INDENT(2));
    putc('\n', stream);
    json_decref(stats);
}
