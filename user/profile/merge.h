/* Each profile numbers its own names, stacks and labels, so an id of one means nothing in another. A merger
 * translates them, which serves to add profiles up and to carry a recording's state into its next period. */
#pragma once

#include "profile/profile.h"

#define ALL_EVENTS UINT32_MAX

struct merger {
    struct profile *to;
    const struct profile *from;
    frame_id *frames; /* by the id in `from`; NULL if the two have the same names */
    frame_list stack;
    VECTOR(label_set_id) label_sets; /* by the id in `from`, as far as they have been translated */
};

/* `to` gets the events that it lacks as their keys come, and must have room for them. */
void merger_open(struct merger *merger, struct profile *to, const struct profile *from);
/* For a profile that has taken over the other's names and events. */
void merger_open_with_same_names(struct merger *merger, struct profile *to, const struct profile *from);
void merger_close(struct merger *merger);

frame_id merger_frame(struct merger *merger, frame_id frame);
process_id merger_process(struct merger *merger, process_id process);
stack_id merger_stack(struct merger *merger, stack_id stack);
struct label_set merger_labels(struct merger *merger, const struct label_set *labels);
struct profile_key merger_key(struct merger *merger, const struct profile_key *key);

/* Adds all of `from`, with its moments and its facts. */
void profile_merge(struct profile *to, const struct profile *from);
/* The same for some of its events, which `to` must list already. `events` has a bit for each. */
void profile_merge_events(struct profile *to, const struct profile *from, uint32_t events);
/* Adds only the quality, of those of the events that `to` lists. */
void facts_merge_quality(struct profile_facts *to, const struct profile_facts *from, uint32_t events);
/* Widens the profile's period to hold another. */
void profile_cover(struct profile *profile, struct period period);
