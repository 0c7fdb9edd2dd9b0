/* A thread dump says more of a thread than a sample does: its Java name, status and priority, the locks that
 * each frame holds, and the one that it waits for. This reads those from the JVM, and then links each waiter
 * to the thread that holds its lock. */
#pragma once

#include "events/walked_sample.h"
#include "hotspot/objects.h"
#include "process/nearby_reads.h"
#include "profile/thread_dump.h"

/* The ways in which a lock can name a thread as its owner, and the way in which this thread's awaited lock
 * does. */
struct ownership {
    uint64_t stack_start, stack_top, owner_id, thread_object;
    uint64_t awaited_owner;
};

/* A thread's fields lie close together, so the reader has a view of the heap of its own, with a cache under
 * it. */
struct thread_reader {
    struct nearby_reads reads;
    struct vm vm;
    struct heap heap;
    struct objects objects;
};

/* The JVM must have started, and the reader must not move. All zeros may be freed. */
void thread_reader_init(struct thread_reader *reader, const struct jvm *jvm);
void thread_reader_free(struct thread_reader *reader);

void dumped_threads_read(struct thread_reader *reader, const struct walked_sample *walked,
                         struct dumped_thread *thread, struct ownership *ownership);
/* There is one ownership for each of the dump's threads. */
void dumped_threads_link(struct thread_dump *dump, const struct ownership *ownerships);
