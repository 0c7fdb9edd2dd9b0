/* BPF must find the current JavaThread with no help from the JVM, and a profile needs each thread's Java
 * state and name. This module measures where libc keeps the pthread key that holds the JavaThread's address.
 * It also tells JavaThreads from the JVM's other threads, takes the state from a snapshot, and reads the name
 * from the Thread object. */
#pragma once

#include "hotspot/heap.h"
#include "process/snapshot.h"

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

/* Caches the last address that was found to be a JNI function table, and the last that was not. A zeroed
 * struct is an empty cache. */
struct thread_kinds {
    uint64_t functions, other;
};

/* Returns the thread's state in the snapshot, or THREAD_NOT_JAVA. The collector's threads are not JavaThreads
 * and have other data where the state would be, so a JavaThread is recognised by its JNIEnv. */
enum java_thread_state threads_captured_state(const struct vm *vm, struct thread_kinds *kinds,
                                              const struct snapshot *snapshot);

/* The JVM keeps each thread's address in a pthread key, which libc stores at a fixed distance from the thread
 * pointer. Measures that distance on one thread; 0 if that is none of the JVM's. */
int32_t threads_find_slot(const struct vm *vm, uint64_t thread_pointer, uint32_t tid);

/* Returns UTF-8 for the caller to free, or NULL. `name_field` is the offset of Thread.name. */
char *threads_read_name(const struct heap *heap, uint32_t name_field, uint64_t thread, uint32_t tid);
