/* Options and files name events in text, and this finds the event that a name stands for. Besides hotwalk's
 * own events there are perf's, which users name freely, and those of other tools, which only files have. */
#pragma once

#include "profile/event.h"

/* hotwalk's own events, the default first; NULL past the last. */
const struct event_traits *event_table_at(size_t index);
bool event_table_has(const char *name);

/* Adds the event that -e names, with its default interval. Reports a name that can be no event, or one event
 * too many, and returns a negative errno. */
int event_table_choose(const char *name, struct event_specs *events);
/* For a file: one of hotwalk's own events if the type and the unit are that one's, and otherwise a foreign
 * one. These two have no interval. */
struct event_spec event_table_by_sample_type(const char *type, enum unit unit);
struct event_spec event_table_foreign(const char *name, enum unit unit);

/* The JFR types of all events, the default event's first; NULL past the last. */
const struct jfr_event_type *event_table_jfr_type_at(size_t index);
const struct jfr_event_type *event_table_jfr_type(const struct event_spec *event, enum wait_reason reason);
