/* A thread runs on after it is sampled, so whatever changes quickly must be copied at that moment. A snapshot
 * is that copy, and the input of a walk: the registers, the stack, part of the JavaThread, and any stack
 * chunks or deoptimization record. It only points at the bytes, which belong to whoever made it. */
#pragma once

#include "arch/registers.h"

/* A return address that a uprobe has replaced with that of the kernel's trampoline. */
struct displaced_address {
    uint64_t sp, address; /* sp is as it will be after the return */
};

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
    bool is_in_new_object; /* the thread is initialising an object that it has just allocated */
    bool lacks_pieces;     /* some pieces were lost, so none of them are given */
    uint64_t breakpoint;   /* of a uprobe that the kernel may be handling; otherwise 0 */
    uint64_t trampoline;   /* 0 if no uprobe has touched the thread */
    const struct displaced_address *displaced; /* innermost first */
    size_t displaced_count;
    uint32_t collections, sweeps; /* the JVM's counts; 0 if they were not captured */
};

/* A word of the JavaThread as it was at that moment; 0 if it was not captured. */
static inline uint64_t snapshot_thread_word(const struct snapshot *snapshot, uint64_t offset)
{
    uint64_t word = 0;
    region_read(&snapshot->thread, snapshot->jvm_thread + offset, &word);
    return word;
}
