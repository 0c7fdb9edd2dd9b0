/* The counts of a profile's quality must reach scripts, and must survive a pprof file, which has no field for
 * them. Both get the same JSON: --stats as a file, and pprof as a comment. */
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
