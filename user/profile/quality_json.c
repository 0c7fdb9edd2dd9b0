#include "profile/quality_json.h"

#include "base/json.h"

static json_t *counts_to_json(const struct sample_counts *counts)
{
    json_t *object = json_object(), *reasons = json_object();

    json_set_number(object, "samples", counts->samples);
    json_set_number(object, "whole", counts->whole);
    json_set_number(object, "broken", counts->samples - counts->whole);
    for (size_t i = 0; i < counts->reason_count; i++)
        json_set_number(reasons, counts->broken[i].reason, counts->broken[i].samples);
    json_object_set_new(object, "broken_by_reason", reasons);
    json_set_number(object, "inferred_leaves", counts->inferred_leaves);
    json_set_number(object, "approximate", counts->approximate);
    return object;
}

/* An event's name as every output spells it, for the caller to free. */
static char *key_of(const struct event_spec *event)
{
    return text_printable(event->name, strlen(event->name), "");
}

json_t *quality_to_json(const struct profile_facts *facts)
{
    struct sample_counts total = quality_total(&facts->quality);
    json_t *object = counts_to_json(&total), *events = json_object();

    json_set_number(object, "lost", facts->quality.lost);
    json_set_number(object, "shed", facts->quality.shed);
    for (size_t i = 0; i < facts->events.count; i++) {
        if (facts->quality.events[i].is_incomplete)
            continue;
        json_t *counts = counts_to_json(&facts->quality.events[i]);
        char *key = key_of(&facts->events.items[i]);
        json_set_number(counts, "interval", facts->events.items[i].interval);
        json_object_set_new(events, key, counts);
        free(key);
    }
    json_object_set_new(object, "events", events);
    json_object_set_new(object, "pauses", pause_totals_to_json(&facts->pauses));
    json_object_set_new(object, "whole_run", json_boolean(facts->is_whole_run));
    json_object_set_new(object, "application", json_printable(facts->application.text));
    return object;
}

/* Returns whether they add up. */
static bool counts_from_json(const json_t *object, struct sample_counts *counts)
{
    json_t *reasons = json_object_get(object, "broken_by_reason"), *samples;
    const char *reason;

    *counts = (struct sample_counts){.inferred_leaves = json_get_number(object, "inferred_leaves"),
                                     .approximate = json_get_number(object, "approximate")};
    counts_add_samples(counts, json_get_number(object, "whole"), NULL);
    json_object_foreach (reasons, reason, samples)
        counts_add_samples(counts, json_get_number(reasons, reason), reason);
    return reasons && counts->samples == json_get_number(object, "samples") &&
           counts->whole <= counts->samples && counts->inferred_leaves <= counts->samples &&
           counts->approximate <= counts->samples;
}

uint32_t quality_add_json(struct profile_facts *facts, const char *text)
{
    json_t *object = json_loads(text, 0, NULL);
    uint32_t counted = 0;

    pause_totals_add_json(&facts->pauses, json_object_get(object, "pauses"));
    packages_add_list(&facts->application, json_get_text(object, "application"));
    facts->is_whole_run = json_is_true(json_object_get(object, "whole_run"));
    facts->quality.lost += json_get_number(object, "lost");
    facts->quality.shed += json_get_number(object, "shed");
    for (size_t i = 0; i < facts->events.count; i++) {
        struct event_spec *event = &facts->events.items[i];
        char *key = key_of(event);
        const json_t *found = json_object_get(json_object_get(object, "events"), key);
        struct sample_counts counts;
        if (counts_from_json(found, &counts)) {
            counts_add(&facts->quality.events[i], &counts);
            event->interval = event->interval ? event->interval : json_get_number(found, "interval");
            counted |= 1U << i;
        }
        free(key);
    }
    json_decref(object);
    return counted;
}
