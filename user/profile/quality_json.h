/* A profile's quality as JSON, for --stats and for the comment that carries it through a pprof file. */
#pragma once

#include <jansson.h>

#include "profile/profile.h"

/* `go tool pprof` does not show a comment that begins with #. */
#define QUALITY_COMMENT_PREFIX "#hotwalk "

/* The totals, and under "events" each event's interval and counts, unless those are incomplete. */
json_t *quality_to_json(const struct profile_facts *facts);
/* Adds the counts of the events that the facts list, and fills in the intervals that they lack. Returns a bit
 * for each event that had valid counts. */
uint32_t quality_add_json(struct profile_facts *facts, const char *text);
