/* A profile may hold several events, such as `cpu` and `alloc`, and writers must treat each one right without
 * knowing which it is. So each kind of event describes itself in a table of traits, and a profile lists its
 * events as specs: the traits, with a name and an interval. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "profile/jfr_event_type.h"

enum unit { UNIT_COUNT, UNIT_NANOSECONDS, UNIT_BYTES };
enum { MAX_EVENTS = 12, EVENT_NAME_SIZE = 256, MAX_JFR_TYPES_PER_EVENT = 2 };

/* What a collapsed file measures where no root frame names an event */
#define UNNAMED_EVENT "count"

/* A text that is NULL is the spec's name. */
struct event_traits {
    const char *name; /* as -e takes it */
    const char *aliases[2];
    const char *title, *description;
    const char *when_empty; /* what it means that there are no samples; optional */
    enum unit unit;
    uint64_t interval; /* the default; 0 if it takes none */
    bool is_duration;  /* a sample may last any time, so their number says little */
    bool includes_waiting;
    bool is_cpu_time;       /* of all threads, and nothing else */
    bool is_of_lock_owners; /* its stacks are those that others had to wait for */
    bool has_ticks;         /* for --threads-per-tick to limit */

    const char *sample_type;    /* in pprof and OTLP */
    bool counts_otlp_samples;   /* receivers know it as samples of a period, and not as a sum */
    const char *pyroscope_name; /* by which Pyroscope groups kinds of profile */
    /* A sample has the first type that suits it. Without any, it is a hotwalk.Sample. */
    struct jfr_event_type jfr_types[MAX_JFR_TYPES_PER_EVENT];
    bool is_main_jfr_event; /* readers take the settings "event" and "interval" to be about it */
};

struct event_spec {
    const struct event_traits *traits;
    enum unit unit;
    uint64_t interval; /* in its unit; 0 if it has none */
    char name[EVENT_NAME_SIZE];
    bool is_from_collapsed; /* only such files have it, and they give no unit */
};

struct event_specs {
    struct event_spec items[MAX_EVENTS];
    size_t count;
};

const char *event_spec_title(const struct event_spec *event);
const char *event_spec_sample_type(const struct event_spec *event);
/* As pprof and OTLP spell it. */
const char *unit_name(enum unit unit);

/* Returns its index, or -1. */
int event_specs_find_name(const struct event_specs *events, const char *name);
/* Returns the index of the event of this name, which is added if it is new; -1 if there is no room. */
int event_specs_add(struct event_specs *events, const struct event_spec *event);
/* The interval that all events with a timer share; 0 if there is none. */
uint64_t event_specs_timer(const struct event_specs *events);
