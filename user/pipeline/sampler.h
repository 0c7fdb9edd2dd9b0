/* From a sample to an observation: its state, whether that is selected, its stack and its thread. */
#pragma once

#include "native/kallsyms.h"
#include "pipeline/snapshots.h"
#include "pipeline/subject.h"
#include "pipeline/timeline.h"

/* All that is known of one sample, for as long as the observer runs. */
struct walked_sample {
    struct subject *subject;
    const struct sample *sample;
    const struct snapshot *snapshot;
    const frame_list *frames;
    enum outcome outcome;
    struct thread_state state;
};

typedef void walk_observer(void *context, const struct walked_sample *walked);

struct sampler {
    struct selection selection;
    struct kallsyms *kallsyms;
    walk_observer *observe; /* optional */
    void *observer_context;

    frame_list frames;
    region_list chunks;
};

/* Returns false for a thread in a state that is not selected. What was copied of the thread is no older than
 * `copied_at`. */
bool sampler_observe(struct sampler *sampler, struct subject *subject, const struct sample *sample,
                     const struct assembly *pieces, uint64_t copied_at, struct observation *observation);
void sampler_free(struct sampler *sampler);
