/* An operator needs to see whether the agent is losing samples, or failing to write or push them. The agent
 * keeps those counts here, and its server prints them for Prometheus. A zeroed struct is the initial
 * state. */
#pragma once

#include <event2/buffer.h>

#include "profile/profile.h"

struct metrics {
    struct profile_facts facts; /* the events, and the quality of all periods */
    uint64_t jvms, known_frames;
    uint64_t skipped_profiles;
    uint64_t files, failed_files;
    uint64_t pushes, failed_attempts, dropped_pushes, dropped_samples, queued_bytes;
    uint64_t healthy_until;
};

/* In Prometheus' text format. */
void metrics_print(const struct metrics *metrics, struct evbuffer *out);
