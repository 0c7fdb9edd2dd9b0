/* The agent's server answers requests for a profile of the last few minutes, so those must be kept in little
 * memory. The history holds each period as a compressed pprof profile, drops the oldest by age and by total
 * size, and merges the wanted ones on request. A zeroed struct with `length` set is an empty history. */
#pragma once

#include "output/writers.h"

struct history {
    uint64_t length;
    VECTOR(struct stored_period) periods; /* oldest first */
    size_t size;
};

void history_add(struct history *history, struct view *view);
/* Adds to an empty profile the periods that lie mostly between two times, in nanoseconds since 1970. */
void history_read(const struct history *history, uint64_t from, uint64_t to, struct profile *profile);
void history_free(struct history *history);
