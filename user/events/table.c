#include "events/table.h"

#include <errno.h>
#include <stdio.h>

#include "base/log.h"
#include "events/perf.h"

/* Each has a file that defines NAME_event. */
#define OWN_EVENTS(EVENT)                                                                                    \
    EVENT(cpu)                                                                                               \
    EVENT(wall)                                                                                              \
    EVENT(offcpu)                                                                                            \
    EVENT(alloc)                                                                                             \
    EVENT(lock)                                                                                              \
    EVENT(lock_owner)                                                                                        \
    EVENT(exception)                                                                                         \
    EVENT(safepoint)

#define DECLARE(name) extern const struct event_type name##_event;
OWN_EVENTS(DECLARE)

#define LIST(name) &name##_event.traits,
static const struct event_traits *const own_events[] = {OWN_EVENTS(LIST)};

/* Another tool's events are described as perf's are: by their names alone. */
static const struct event_traits *const other_events = &perf_event.traits;

const struct event_traits *event_table_at(size_t index)
{
    return index < ARRAY_LENGTH(own_events) ? own_events[index] : NULL;
}

static const struct event_traits *find_own(const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(own_events); i++)
        if (strcmp(name, own_events[i]->name) == 0)
            return own_events[i];
    return NULL;
}

static const struct event_traits *find_by_alias(const char *alias)
{
    for (size_t i = 0; i < ARRAY_LENGTH(own_events); i++)
        for (size_t j = 0; j < ARRAY_LENGTH(own_events[i]->aliases); j++)
            if (own_events[i]->aliases[j] && strcmp(alias, own_events[i]->aliases[j]) == 0)
                return own_events[i];
    return NULL;
}

bool event_table_has(const char *name)
{
    return find_own(name);
}

static struct event_spec make_spec(const struct event_traits *traits, const char *name, enum unit unit,
                                   uint64_t interval)
{
    struct event_spec event = {.traits = traits, .unit = unit, .interval = interval};

    snprintf(event.name, sizeof(event.name), "%s", name);
    return event;
}

static size_t count_others(const struct event_specs *events)
{
    size_t count = 0;

    for (size_t i = 0; i < events->count; i++)
        count += events->items[i].traits == other_events;
    return count;
}

int event_table_choose(const char *name, struct event_specs *events)
{
    const struct event_traits *own = find_own(name) ? find_own(name) : find_by_alias(name);
    struct event_spec event = own ? make_spec(own, own->name, own->unit, own->interval)
                                  : make_spec(other_events, name, UNIT_COUNT, perf_default_interval(name));

    if (!own && !event.interval)
        return log_failure(
            ENOENT,
            "unknown event '%s'; use cpu, wall, offcpu, alloc, lock or another of those in 'hotwalk list'",
            name);
    if (event_specs_add(events, &event) < 0 || count_others(events) > PERF_SLOTS)
        return log_failure(
            E2BIG, "at most %d perf events, tracepoints and functions fit in one recording; make several",
            PERF_SLOTS);
    return 0;
}

struct event_spec event_table_foreign(const char *name, enum unit unit)
{
    return make_spec(other_events, name, unit, 0);
}

struct event_spec event_table_by_sample_type(const char *type, enum unit unit)
{
    for (size_t i = 0; i < ARRAY_LENGTH(own_events); i++)
        if (strcmp(type, own_events[i]->sample_type) == 0 && unit == own_events[i]->unit)
            return make_spec(own_events[i], own_events[i]->name, unit, 0);
    return event_table_foreign(type, unit);
}

const struct jfr_event_type *event_table_jfr_type_at(size_t index)
{
    for (size_t i = 0; i <= ARRAY_LENGTH(own_events); i++) {
        const struct jfr_event_type *types =
            (event_table_at(i) ? event_table_at(i) : other_events)->jfr_types;
        for (size_t j = 0; j < MAX_JFR_TYPES_PER_EVENT; j++)
            if (types[j].name && !index--)
                return &types[j];
    }
    return NULL;
}

/* A collapsed file gives an event only a name, if that. */
static bool passes_for_default(const struct event_spec *event)
{
    return (event->unit == UNIT_COUNT && strcmp(event->name, own_events[0]->name) == 0) ||
           strcmp(event->name, UNNAMED_EVENT) == 0;
}

const struct jfr_event_type *event_table_jfr_type(const struct event_spec *event, enum wait_reason reason)
{
    const struct jfr_event_type *types =
        (passes_for_default(event) ? own_events[0] : event->traits)->jfr_types;

    for (size_t i = 0; i < MAX_JFR_TYPES_PER_EVENT && types[i].name; i++)
        if (!types[i].only_for || types[i].only_for == reason)
            return &types[i];
    return other_events->jfr_types;
}
