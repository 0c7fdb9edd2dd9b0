/* The last minutes, each period as a compressed pprof profile. All zeros, with the length set, is an empty
 * one. */
#pragma once

#include "output/writers.h"

struct history {
    uint64_t length;
    VECTOR(struct past) periods; /* oldest first */
    size_t size;
};

void history_add(struct history *history, struct view *view);
/* Adds to an empty profile the periods that lie mostly between two times, in nanoseconds since 1970. */
void history_recall(const struct history *history, uint64_t from, uint64_t to, struct profile *profile);
void history_free(struct history *history);
