/* JavaThreads: how BPF finds the current one, and what they are called. */
#pragma once

#include "hotspot/heap.h"
#include "target/snapshot.h"

/* A JavaThread holds its JNIEnv behind its anchor and one more word. */
enum { THREAD_JNI_FUNCTIONS_AFTER_ANCHOR = 32 };

/* HotSpot's JavaThreadState. The odd number after each is the transition out of it. */
enum java_thread_state {
    THREAD_NOT_JAVA = 0,
    THREAD_NEW = 2,
    THREAD_IN_NATIVE = 4,
    THREAD_IN_VM = 6,
    THREAD_IN_JAVA = 8,
    THREAD_BLOCKED = 10
};

/* The last words that were found to be, and not to be, a table of JNI functions. All zeros knows none. */
struct thread_kinds {
    uint64_t functions, other;
};

/* The collector's threads are no JavaThreads, and have other things where the state would be. */
enum java_thread_state threads_captured_state(const struct vm *vm, struct thread_kinds *kinds,
                                              const struct snapshot *snapshot);

/* The JVM keeps each thread's address in a pthread key, which libc stores at a fixed distance from the thread
 * pointer. Measures that distance on one thread; 0 if that is none of the JVM's. */
int32_t threads_find_slot(const struct vm *vm, uint64_t thread_pointer, uint32_t tid);

/* Returns UTF-8 for the caller to free, or NULL. `name_field` is the offset of Thread.name. */
char *threads_read_name(const struct heap *heap, uint32_t name_field, uint64_t thread, uint32_t tid);
