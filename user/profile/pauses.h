/* A JVM that stands still takes few samples, so its pauses are recorded beside the samples. A profile sums
 * them by cause, which is what files keep and summaries show. It lists them one by one only for outputs that
 * have a timeline. All zeros is a profile whose pauses were not watched. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum pause_kind { PAUSE_COLLECTION, PAUSE_SAFEPOINT, PAUSE_THROTTLING, PAUSE_KINDS };
enum { PAUSE_TEXT_SIZE = 48, MAX_PAUSE_GROUPS = 32 };

/* One pause, or the sum of several that are alike. Times are in nanoseconds. */
struct pause_group {
    enum pause_kind kind;
    char name[PAUSE_TEXT_SIZE]; /* of the collector, or of the safepoint's operation; empty if it is not known
                                 */
    char cause[PAUSE_TEXT_SIZE]; /* of a collection */
    uint64_t count, total, longest;
};

struct pause_totals {
    struct pause_group groups[MAX_PAUSE_GROUPS]; /* the longest total first */
    size_t group_count;
    uint64_t watched;        /* the time over which they were counted, summed over the JVMs */
    bool are_partly_unknown; /* a JVM has no performance counters */
};

/* Once the groups run out, pauses lose their names. */
void pause_totals_add(struct pause_totals *totals, const struct pause_group *pauses);
void pause_totals_merge(struct pause_totals *to, const struct pause_totals *from);
/* Of collections and other safepoints, or else of throttling. */
struct pause_group pause_totals_sum(const struct pause_totals *totals, bool of_throttling);
const char *pause_kind_name(enum pause_kind kind);

json_t *pause_totals_to_json(const struct pause_totals *totals);
/* Leaves out what is malformed. */
void pause_totals_add_json(struct pause_totals *totals, const json_t *object);
