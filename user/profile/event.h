/* What a profile measures. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum event_kind {
    EVENT_CPU,
    EVENT_WALL,
    EVENT_OFF_CPU,
    EVENT_ALLOC,
    EVENT_LOCK,
    EVENT_LOCK_OWNER,
    EVENT_EXCEPTION,
    EVENT_SAFEPOINT,
    EVENT_OTHER, /* a perf event, a tracepoint, a function, or what another tool has measured */
};

enum unit { UNIT_COUNT, UNIT_NANOSECONDS, UNIT_BYTES };
enum { MAX_EVENTS = 12, EVENT_NAME_SIZE = 256 };

/* What a collapsed file measures where no root frame names an event */
#define UNNAMED_EVENT "count"

struct event {
    enum event_kind kind;
    enum unit unit;
    uint64_t interval; /* in its unit; 0 if it has none */
    char name[EVENT_NAME_SIZE];
    bool is_from_collapsed; /* only such files have it, and they give no unit */
};

struct event_list {
    struct event items[MAX_EVENTS];
    size_t count;
};

struct event_traits {
    const char *name; /* as -e takes it */
    const char *title, *description;
    const char *sample_type; /* in pprof and OTLP */
    uint64_t interval;
    enum unit unit;
    bool is_duration; /* a sample may last any time, so their number says little */
    bool includes_waiting;
};

const struct event_traits *event_traits(enum event_kind kind);
/* With the default interval. A name that is not one of hotwalk's own gives EVENT_OTHER. */
struct event event_named(const char *name);
const char *event_title(const struct event *event);
const char *event_sample_type(const struct event *event);
/* As pprof and OTLP spell it. */
const char *unit_name(enum unit unit);

/* These two return its index, or -1. */
int event_list_find(const struct event_list *events, enum event_kind kind);
int event_list_find_name(const struct event_list *events, const char *name);
/* Returns the index of the event of this name, which is added if it is new; -1 if there is no room. */
int event_list_add(struct event_list *events, const struct event *event);

/* The interval that all events with a timer share; 0 if there is none. */
uint64_t event_list_timer(const struct event_list *events);

static inline bool event_list_has(const struct event_list *events, enum event_kind kind)
{
    return event_list_find(events, kind) >= 0;
}
