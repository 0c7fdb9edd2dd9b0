#include "output/quality_text.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/text.h"

/* Takes both texts. An empty one needs no separator. */
static char *join(char *first, const char *separator, char *second)
{
    char *text = alloc_printf("%s%s%s", first, *first && *second ? separator : "", second);

    free(first);
    free(second);
    return text;
}

static char *nothing(void)
{
    return alloc_zeroed(1, 1);
}

static bool is_known(const struct profile_facts *facts, const struct sample_counts *counts)
{
    return !counts->is_incomplete && (counts->samples || !facts->is_imported);
}

static char *describe_counts(const struct sample_counts *counts, uint64_t lost, bool is_one_of_several)
{
    char *reasons = nothing();

    for (size_t i = 0; i < counts->reason_count; i++)
        reasons = join(reasons, ", ",
                       alloc_printf("%s %" PRIu64, counts->broken[i].reason, counts->broken[i].samples));
    char *text = alloc_printf(
        "%" PRIu64 " samples, %" PRIu64 " whole, %" PRIu64 " broken%s%s%s, %" PRIu64 " lost%s",
        counts->samples, counts->whole, counts->samples - counts->whole, *reasons ? " (" : "", reasons,
        *reasons ? ")" : "", lost, lost && is_one_of_several ? " among all events" : "");
    free(reasons);
    return text;
}

static char *describe(const struct profile_facts *facts, size_t event, enum quality_topic topic)
{
    const struct sample_counts *counts = &facts->quality.events[event];
    const char *name = facts->events.items[event].name;

    if (!is_known(facts, counts))
        return nothing();
    if (topic == TOPIC_COUNTS)
        return describe_counts(counts, facts->quality.lost, facts->events.count > 1);
    if (topic == TOPIC_INFERRED && counts->inferred_leaves)
        return alloc_printf("%" PRIu64 " %s samples (%.1f%%) have an inferred leaf", counts->inferred_leaves,
                            name, 100.0 * (double)counts->inferred_leaves / (double)counts->samples);
    if (topic == TOPIC_APPROXIMATE && counts->approximate)
        return alloc_printf("%" PRIu64 " %s samples are approximate: they stand for bytes that no "
                            "hardware watchpoint caught, which other code may have allocated",
                            counts->approximate, name);
    return nothing();
}

char *quality_describe(const struct profile_facts *facts, size_t event, enum quality_topic topic)
{
    return text_make_printable(describe(facts, event, topic), "");
}

char *quality_describe_total(const struct profile_facts *facts)
{
    struct sample_counts total = quality_total(&facts->quality);

    return is_known(facts, &total)
               ? text_make_printable(describe_counts(&total, facts->quality.lost, false), "")
               : nothing();
}

const char *quality_topic_key(enum quality_topic topic)
{
    return (const char *[]){"quality", "inferred_leaves", "approximate"}[topic];
}

void quality_print(FILE *stream, const struct profile_facts *facts, size_t event, enum quality_topic first)
{
    for (enum quality_topic topic = first; topic < TOPIC_COUNT; topic++) {
        char *text = quality_describe(facts, event, topic);
        fprintf(stream, "%s%s", text, *text ? "\n" : "");
        free(text);
    }
}

void quality_log(const struct profile_facts *facts, bool has_flags)
{
    char *line = quality_describe_total(facts);

    for (enum quality_topic topic = TOPIC_APPROXIMATE; topic > TOPIC_COUNTS; topic--)
        for (size_t event = 0; event < facts->events.count; event++)
            line = join(line, "; ", quality_describe(facts, event, topic));
    log_line("%s%s", line,
             quality_total(&facts->quality).inferred_leaves && !has_flags
                 ? "; for recorded leaves, start the JVM with " RECORDED_LEAVES_FLAGS
                 : "");
    free(line);
}
