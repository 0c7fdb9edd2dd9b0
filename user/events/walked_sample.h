/* A sample is walked once, however many events want it. This is what they are all given: BPF's record, the
 * snapshot and the frames. An event turns that into an observation, with the stack as it is or ending in a
 * class. */
#pragma once

#include "events/accounting.h"
#include "targets/target.h"

/* It lasts only for the call that it is passed to. */
struct walked_sample {
    struct profile *profile;
    struct target *target;
    const struct sample *sample;
    const struct snapshot *snapshot;
    /* Only for a thread that a scan has found waiting for a lock, while owners are followed */
    bool has_lock_owner;
    uint64_t lock_owner;

    /* From the walk */
    const frame_list *frames; /* leaf first */
    struct walk_result result;
    struct label_set labels;

    stack_id stack;      /* of the frames; 0 until an event has needed it */
    frame_list *scratch; /* for a stack that is made from them */
};

static inline bool sample_is_tick(const struct sample *sample)
{
    return sample->cause == CAUSE_TIMER;
}

/* Whether its thread has left the CPU. */
static inline bool sample_is_absence(const struct sample *sample)
{
    return sample->cause == CAUSE_SLEEP || sample->cause == CAUSE_PREEMPTION;
}

struct observation walked_sample_observe(struct walked_sample *walked);

/* Returns NULL if the target has no JVM, or no class is known to have been at that address. */
const struct java_class *walked_sample_find_class(const struct walked_sample *walked, uint64_t klass);
/* The leaf for a class, which may be NULL. */
frame_id walked_sample_class_frame(const struct walked_sample *walked, const struct java_class *class);
/* Gives the Java frames with the class as their leaf, in the scratch list. `frames` may be that list. */
frame_list *walked_sample_end_in_class(struct walked_sample *walked, const frame_list *frames,
                                       frame_id class);
/* For such a stack, whose leaf is never an inferred one. */
struct observation walked_sample_observe_frames(const struct walked_sample *walked, const frame_list *frames);

/* Replaces the frames above the innermost Java frame, which are the JVM's way to a probe or to sleep. */
void frames_end_in_class(const struct names *names, frame_list *frames, frame_id class);
