#include "cli/intervals.h"

#include "base/clock.h"

enum { SHORTEST_INTERVAL_US = 50, LONGEST_PERIOD = 1 << 30, UNIT_KINDS = UNIT_BYTES + 1 };

/* For each unit, the -i that it has got so far, or NULL. */
typedef const char **choices[UNIT_KINDS];

static uint64_t parse_interval(const char *text, enum unit unit)
{
    uint64_t interval = unit == UNIT_NANOSECONDS ? options_parse_time(text, 1)
                        : unit == UNIT_BYTES     ? options_parse_size(text)
                                                 : options_parse_count(text);

    if (unit == UNIT_NANOSECONDS)
        return interval >= SHORTEST_INTERVAL_US * MICROSECOND ? interval : 0;
    return interval <= LONGEST_PERIOD ? interval : 0;
}

/* The first event that takes an interval in this unit, or NULL. */
static const struct event_spec *find_taker(const struct event_specs *events, enum unit unit)
{
    for (const struct event_spec *event = events->items; event < events->items + events->count; event++)
        if (event->unit == unit && event->interval)
            return event;
    return NULL;
}

static void set_intervals(struct event_specs *events, enum unit unit, uint64_t interval)
{
    for (size_t i = 0; i < events->count; i++)
        if (events->items[i].unit == unit && events->items[i].interval)
            events->items[i].interval = interval;
}

static _Noreturn void refuse_for(const struct event_spec *event, const char *text)
{
    if (!event->interval)
        refuse("%s takes no interval, since it measures every wait; leave out -i %s", event->name, text);
    if (event->unit == UNIT_NANOSECONDS)
        refuse("'%s' is no interval of %dus or more (a bare number is nanoseconds); write it like -i 10ms",
               text, SHORTEST_INTERVAL_US);
    refuse("'%s' is no interval for %s; write it like %s", text, event->name,
           event->unit == UNIT_BYTES ? "-i 512k, up to 1g" : "-i 100, for one event in a hundred");
}

/* The event that a value was most likely meant for. "2m" is a size wherever an event takes one. */
static const struct event_spec *find_meant(const struct event_specs *events, const char *text)
{
    const struct event_spec *sized = find_taker(events, UNIT_BYTES),
                            *timed = find_taker(events, UNIT_NANOSECONDS);

    if (sized && options_parse_size(text))
        return sized;
    if (timed && options_parse_time(text, 1))
        return timed;
    for (const struct event_spec *event = events->items; event < events->items + events->count; event++)
        if (event->interval)
            return event;
    return events->items;
}

/* A bare number goes to the first event that it suits and that has no interval yet, or else to the first that
 * it suits. */
static const struct event_spec *find_suited(const struct event_specs *events, const char *text,
                                            choices chosen)
{
    for (int overrides = 0; overrides <= 1; overrides++)
        for (const struct event_spec *event = events->items; event < events->items + events->count; event++)
            if (event->interval && (overrides || !chosen[event->unit]) && parse_interval(text, event->unit))
                return event;
    return find_meant(events, text);
}

static bool is_bare(const char *text)
{
    return !text[strspn(text, "0123456789.")];
}

void intervals_apply(struct sampling_options *options)
{
    struct event_specs *events = &options->recording.events;
    choices chosen = {0};

    set_intervals(events, UNIT_NANOSECONDS, event_specs_timer(events));
    /* Values with a unit go first, so that the order of the options does not matter to the bare numbers. */
    for (int takes_bare = 0; takes_bare <= 1; takes_bare++) {
        vector_for_each (text, &options->intervals) {
            if (is_bare(*text) != takes_bare)
                continue;
            const struct event_spec *event =
                takes_bare ? find_suited(events, *text, chosen) : find_meant(events, *text);
            if (!event->interval || !parse_interval(*text, event->unit))
                refuse_for(event, *text);
            if (!chosen[event->unit] || chosen[event->unit] < text)
                chosen[event->unit] = text;
        }
    }
    for (enum unit unit = UNIT_COUNT; unit <= UNIT_BYTES; unit++)
        if (chosen[unit])
            set_intervals(events, unit, parse_interval(*chosen[unit], unit));
    options->timer_text = chosen[UNIT_NANOSECONDS] ? *chosen[UNIT_NANOSECONDS] : NULL;
    if (options->duration)
        intervals_require_within(options, options->duration, "the recording", ", or a longer -d");
}

void intervals_require_within(const struct sampling_options *options, uint64_t length, const char *what,
                              const char *cure)
{
    uint64_t interval = event_specs_timer(&options->recording.events);

    if (options->timer_text && interval > length)
        refuse("-i %s is %g s between samples, which is longer than %s (%g s); give a shorter one, like -i "
               "10ms%s",
               options->timer_text, (double)interval / SECOND, what, (double)length / SECOND, cure);
}
