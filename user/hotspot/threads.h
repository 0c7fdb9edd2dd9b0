/* JavaThreads: how BPF finds the current one, and what they are called. */
#pragma once

#include "hotspot/heap.h"

/* As the thread knows itself, in its own pid namespace. */
uint32_t threads_read_tid(const struct vm *vm, uint64_t thread);

/* The JVM keeps each thread's address in a pthread key, which libc stores at a fixed distance from the thread
 * pointer. Measures that distance on one thread; 0 if that is none of the JVM's. */
int32_t threads_find_slot(const struct vm *vm, uint64_t thread_pointer, uint32_t tid);

/* Returns UTF-8 for the caller to free, or NULL. `name_field` is the offset of Thread.name. */
char *threads_read_name(const struct heap *heap, uint32_t name_field, uint64_t thread, uint32_t tid);
