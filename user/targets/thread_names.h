/* The kernel keeps only 15 bytes of a thread's name, and the whole one takes several reads of the Java heap.
 * So each thread's name is read once and kept, for as long as it is unlikely to have changed. */
#pragma once

#include "bpf/sample.h"
#include "hotspot/jvm.h"
#include "profile/profile.h"

/* All zeros knows none. */
struct thread_names {
    struct map by_tid;
};

/* Returns 0 if the sampled thread's name must be read. */
thread_id thread_names_find(const struct thread_names *names, const struct sample *sample);
/* Gives the thread under its Java name, or under the kernel's if it has none. `jvm` may be NULL. */
thread_id thread_names_read(struct thread_names *names, struct profile *profile, const struct jvm *jvm,
                            uint64_t jvm_thread, const struct sample *sample);
void thread_names_forget(struct thread_names *names, uint32_t tid);
void thread_names_clear(struct thread_names *names);
