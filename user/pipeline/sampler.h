/* From a sample to a sighting: its state, whether that is selected, its stacks and its thread. */
#pragma once

#include "capture/capture.h"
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

struct sighting {
    bool is_selected; /* the rest means nothing unless the thread's state is */
    bool must_stop_for_safepoints;
    struct observation whole;
    frame_id class; /* of what is allocated or thrown, or of the lock that is waited for; else 0 */
    struct observation with_class;
};

struct sampler {
    struct selection selection;
    bool wants_every_switch; /* and not only waits for locks */
    const struct capture *capture;
    struct kallsyms *kallsyms;
    walk_observer *observe; /* optional */
    void *observer_context;

    frame_list frames;
    region_list chunks;
};

/* What was copied of the thread is no older than `copied_at`. */
void sampler_observe(struct sampler *sampler, struct subject *subject, const struct sample *sample,
                     const struct assembly *pieces, uint64_t copied_at, struct sighting *sighting);
void sampler_free(struct sampler *sampler);
