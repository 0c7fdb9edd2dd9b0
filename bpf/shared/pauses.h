/* Reads the counters that a JVM keeps of its pauses. heap.h says who compiles this. */
#pragma once

#include "bpf/shared/heap.h"

SHARED void read_pauses(address_space *memory, const struct pause_path *path, struct pause_reading *reading)
{
    for (int i = 0; i < PAUSE_COUNTERS; i++)
        reading->counters[i] = read_target_word(memory, path->counters[i]);
    reading->operation = (__u32)read_target_word(memory, path->operation);
    read_target(memory, path->cause, reading->cause, sizeof(reading->cause));
    read_target(memory, path->last_cause, reading->last_cause, sizeof(reading->last_cause));
}
