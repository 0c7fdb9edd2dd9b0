/* One thread at one moment: the input of a walk. The bytes belong to whoever made the snapshot. */
#pragma once

#include "arch/registers.h"

struct snapshot {
    uint64_t time;
    struct registers registers;
    struct region stack;
    uint64_t stack_top; /* above the copy's end if the stack was too deep */
    uint64_t jvm_thread;
    struct region thread; /* part of *jvm_thread; empty if that is not known */
    struct region vframe_array;
    const struct region *chunks; /* youngest first */
    size_t chunk_count;
    uint32_t collections, sweeps; /* the JVM's counts; 0 if they were not captured */
};
