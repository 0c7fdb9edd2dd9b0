/* What a profile measures. */
#pragma once

#include <stdbool.h>

enum event { EVENT_CPU, EVENT_WALL, EVENT_OFF_CPU, EVENT_COUNT };

/* As -e takes it. */
static inline const char *event_name(enum event event)
{
    return (const char *[]){"cpu", "wall", "offcpu"}[event];
}

static inline const char *event_title(enum event event)
{
    return (const char *[]){"CPU", "Wall-clock", "Off-CPU"}[event];
}

static inline bool event_follows_switches(enum event event)
{
    return event == EVENT_WALL || event == EVENT_OFF_CPU;
}
