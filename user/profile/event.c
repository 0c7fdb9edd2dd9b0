#include "profile/event.h"

#include <string.h>

const char *event_spec_title(const struct event_spec *event)
{
    return event->traits->title ? event->traits->title : event->name;
}

const char *event_spec_sample_type(const struct event_spec *event)
{
    return event->traits->sample_type ? event->traits->sample_type : event->name;
}

const char *unit_name(enum unit unit)
{
    return (const char *[]){"count", "nanoseconds", "bytes"}[unit];
}

int event_specs_find_name(const struct event_specs *events, const char *name)
{
    for (size_t i = 0; i < events->count; i++)
        if (strcmp(events->items[i].name, name) == 0)
            return (int)i;
    return -1;
}

int event_specs_add(struct event_specs *events, const struct event_spec *event)
{
    int known = event_specs_find_name(events, event->name);

    if (known >= 0)
        return known;
    if (events->count == MAX_EVENTS)
        return -1;
    events->items[events->count] = *event;
    return (int)events->count++;
}

uint64_t event_specs_timer(const struct event_specs *events)
{
    for (size_t i = 0; i < events->count; i++)
        if (events->items[i].unit == UNIT_NANOSECONDS && events->items[i].interval)
            return events->items[i].interval;
    return 0;
}
