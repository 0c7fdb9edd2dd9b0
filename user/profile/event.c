#include "profile/event.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"

const struct event_traits *event_traits(enum event_kind kind)
{
    static const struct event_traits traits[] = {
        [EVENT_CPU] = {"cpu", "CPU", "time on the CPU", "cpu", 10 * MILLISECOND, UNIT_NANOSECONDS, false,
                       false},
        [EVENT_WALL] = {"wall", "Wall-clock", "every thread's time, whether it runs or not", "wall",
                        10 * MILLISECOND, UNIT_NANOSECONDS, false, true},
        [EVENT_OFF_CPU] = {"offcpu", "Off-CPU", "time off the CPU", "off_cpu", 0, UNIT_NANOSECONDS, true,
                           true},
        [EVENT_ALLOC] = {"alloc", "Allocation", "bytes allocated in the Java heap, by class", "alloc_space",
                         512 << 10, UNIT_BYTES, false, false},
        [EVENT_LOCK] = {"lock", "Lock", "time waited for monitors and java.util.concurrent locks", "delay", 0,
                        UNIT_NANOSECONDS, true, false},
        [EVENT_LOCK_OWNER] = {"lock-owner", "Lock owner",
                              "the same waits, charged to what the owner was doing", "owner_delay",
                              10 * MILLISECOND, UNIT_NANOSECONDS, true, false},
        [EVENT_EXCEPTION] = {"exception", "Exception", "where exceptions are created, by class", "exceptions",
                             1, UNIT_COUNT, false, false},
        [EVENT_SAFEPOINT] = {"safepoint", "Safepoint", "what the threads that delay a safepoint are running",
                             "safepoint", MILLISECOND, UNIT_NANOSECONDS, false, false},
        [EVENT_OTHER] = {.interval = 1, .unit = UNIT_COUNT},
    };
    return &traits[kind];
}

struct event event_named(const char *name)
{
    enum event_kind kind = 0;

    while (kind < EVENT_OTHER && strcmp(name, event_traits(kind)->name) != 0)
        kind++;
    struct event event = {
        .kind = kind, .unit = event_traits(kind)->unit, .interval = event_traits(kind)->interval};
    snprintf(event.name, sizeof(event.name), "%s", name);
    return event;
}

const char *event_title(const struct event *event)
{
    return event->kind == EVENT_OTHER ? event->name : event_traits(event->kind)->title;
}

const char *event_sample_type(const struct event *event)
{
    return event->kind == EVENT_OTHER ? event->name : event_traits(event->kind)->sample_type;
}

const char *unit_name(enum unit unit)
{
    return (const char *[]){"count", "nanoseconds", "bytes"}[unit];
}

int event_list_find(const struct event_list *events, enum event_kind kind)
{
    for (size_t i = 0; i < events->count; i++)
        if (events->items[i].kind == kind)
            return (int)i;
    return -1;
}

int event_list_find_name(const struct event_list *events, const char *name)
{
    for (size_t i = 0; i < events->count; i++)
        if (strcmp(events->items[i].name, name) == 0)
            return (int)i;
    return -1;
}

int event_list_add(struct event_list *events, const struct event *event)
{
    int known = event_list_find_name(events, event->name);

    if (known >= 0)
        return known;
    if (events->count == MAX_EVENTS)
        return -1;
    events->items[events->count] = *event;
    return (int)events->count++;
}

uint64_t event_list_timer(const struct event_list *events)
{
    for (size_t i = 0; i < events->count; i++)
        if (events->items[i].unit == UNIT_NANOSECONDS && events->items[i].interval)
            return events->items[i].interval;
    return 0;
}
