/* A target with corrupt or hostile tables could make walks take all the time and memory, and starve the other
 * targets. So each has a budget: for the bytes that one walk may read, for what its caches hold, and for the
 * share of time that goes to its slow walks. */
#pragma once

#include "process/process.h"

/* All zeros has spent nothing. */
struct walk_budget {
    uint64_t spent_until; /* slow walks have used up the target's share of the time until then */
    uint64_t timed_walks; /* still to come */
    uint64_t walk_began_at, cpu_time_before;
    uint64_t bytes_before_caches;
};

/* Returns false if the target is over its budget, and must not be walked now. */
bool budget_begin_walk(struct walk_budget *budget, struct process *process);
void budget_end_walk(struct walk_budget *budget, struct process *process);
bool budget_has_full_caches(const struct walk_budget *budget, const struct process *process);
void budget_note_empty_caches(struct walk_budget *budget, const struct process *process);
