/* A JVM keeps named counters and texts for tools such as jstat, unless it runs with -XX:-UsePerfData. This
 * finds where they lie in its memory, so that they can be read without a file. */
#pragma once

#include "hotspot/vm.h"

/* Sets the address of each one that the JVM has, and leaves the others as they are. */
void perf_data_locate(const struct vm *vm, const char *const *names, size_t count, uint64_t *addresses);
