/* Users can name any of perf's counters, a tracepoint, or a library's function. No table can list those, so
 * they share one event type, and the table falls back on it. */
#pragma once

#include "events/event.h"

extern const struct event_type perf_event;

/* Returns 0 if the name cannot be that of such an event. */
uint64_t perf_default_interval(const char *name);
