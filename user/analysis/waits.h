/* Sums hide the one slow wait among many quick ones, and an owner's stack does not say who had to wait. These
 * list both, as docs/summary.md describes. Each gives a JSON array, which is empty for an event without such
 * data. */
#pragma once

#include "analysis/pools.h"
#include "analysis/roles.h"
#include "analysis/tally.h"

json_t *waits_list_longest(struct roles *roles, uint32_t event);
/* `classes` has the event's, sorted. */
json_t *waits_list_locks(struct roles *roles, struct pools *pools, uint32_t event,
                         const struct tally *classes);
