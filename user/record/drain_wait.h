/* Between two drains a recording sleeps, and must wake for several things: the next drain, BPF's call for an
 * early one, a target's exit, the caller's interrupt, and each change of the timer's period. This does that
 * wait. */
#pragma once

#include <poll.h>

#include "capture/ring.h"
#include "targets/target_set.h"

/* All zeros is ready for use. */
struct drain_wait {
    VECTOR(struct pollfd) polled;
};

/* Returns by the deadline at the latest. */
void drain_wait_sleep(struct drain_wait *wait, struct programs *programs, const struct sample_ring *ring,
                      const struct target_set *targets, uint64_t deadline, int interrupt_fd);
/* These two are about the last sleep. The index is the one that the target had then. */
bool drain_wait_was_interrupted(const struct drain_wait *wait);
bool drain_wait_saw_exit(const struct drain_wait *wait, size_t target_index);
void drain_wait_free(struct drain_wait *wait);
