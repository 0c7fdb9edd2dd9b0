/* The summary, `top` and the page must give the same answers. So they are worked out once, as the JSON that
 * docs/summary.md describes, and each of those shows that. Names in it are printable. */
#pragma once

#include "analysis/view.h"

/* What one event's samples say: an element of "events", but for its heading. */
json_t *summary_of_event(struct view *view, uint32_t event);
/* The sentences that name a problem, as an array. `events` has what summary_of_event has given. */
json_t *summary_list_findings(const struct profile_facts *facts, const json_t *events);
/* Why the view has no samples of an event, for the caller to free. */
char *summary_explain_emptiness(const struct view *view, uint32_t event);
