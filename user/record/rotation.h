/* A recording that runs for days must not grow. So its profile is emptied at the end of each period, and the
 * little that the events and targets still refer to is carried over. Stacks, threads and values go each time.
 * Names stay, because the caches hold their ids, until enough of them are those of classes and JVMs that have
 * gone. */
#pragma once

#include "record/sampler.h"

/* All zeros to begin with. */
struct rotation {
    uint64_t names_since;
    size_t working_size; /* of the names, once the caches were warm; 0 before */
};

/* The sampler's events must just have been flushed. */
void rotation_empty_profile(struct rotation *rotation, const struct sampler *sampler,
                            const struct target_set *targets);
