/* Takes each sample the whole way, in one direction: from BPF's record to a snapshot, through the walk, and
 * to the events. A walk is the costly step, so it is made once for all events, and not at all if none wants
 * the sample. */
#pragma once

#include "capture/snapshots.h"
#include "events/event_set.h"
#include "native/kallsyms.h"

/* Sees each sample that is walked, before the events do. */
typedef void walk_observer(void *context, const struct walked_sample *walked);

/* All zeros, with the first three members set, is ready for use. */
struct sampler {
    struct profile *profile;
    struct event_set *events;
    struct kallsyms *kallsyms;
    walk_observer *observe; /* optional */
    void *observer_context;

    frame_list frames, scratch;
    region_list chunks;
};

/* A sample with all that was copied for it. */
struct captured_sample {
    const struct sample *sample;
    const struct assembly *pieces;
    uint64_t copied_at;  /* the copies are no older than this */
    bool has_lock_owner; /* as in a walked_sample */
    uint64_t lock_owner;
};

/* The target must have been prepared for the sample. */
void sampler_take(struct sampler *sampler, struct target *target, const struct captured_sample *captured);
void sampler_free(struct sampler *sampler);
