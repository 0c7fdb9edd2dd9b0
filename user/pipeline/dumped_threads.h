/* Reads what a thread dump says of each thread, and links those that wait to those that hold. */
#pragma once

#include "hotspot/objects.h"
#include "pipeline/sampler.h"
#include "profile/thread_dump.h"

/* The ways in which a lock can name a thread as its owner, and the way in which this thread's awaited lock
 * does. */
struct ownership {
    uint64_t stack_start, stack_top, owner_id, thread_object;
    uint64_t awaited_owner;
};

void dumped_threads_read(struct objects *objects, const struct walked_sample *walked,
                         struct dumped_thread *thread, struct ownership *ownership);
/* There is one ownership for each of the dump's threads. */
void dumped_threads_link(struct thread_dump *dump, const struct ownership *ownerships);
