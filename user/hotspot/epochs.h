/* A sample is walked some time after it was taken, and meanwhile the JVM may have freed code or methods and
 * reused their addresses. This module decides whether a cache entry that was read at one time is valid for a
 * sample from another. What is on a stack cannot be freed until a collection or a sweep *starts* later, and
 * the JVM counts those, and unloaded classes, before it frees anything. An epoch is one reading of those
 * counters, and two rules follow:
 *
 * - An entry that was on a stack stays valid while the counters do not change. Once they do it is read again,
 *   and if it is the same it was there all along.
 * - An entry that is first read after its sample is accepted ("proved") only if the counters changed too
 *   little in between for it to have been replaced.
 *
 * Where a JVM lacks a counter, entries are read again for every batch, and new ones rely on the walk's own
 * checks until something is seen to have been replaced. */
#pragma once

#include "hotspot/flags.h"
#include "process/snapshot.h"

enum lifetime {
    LIFETIME_CLASS,
    LIFETIME_CODE,
    LIFETIME_UNCOUNTED, /* freed at any time */
    LIFETIME_COUNT,
};

struct freshness {
    uint64_t first_read_at, last_read_at;
    uint32_t generation; /* in which it was last on a stack; 0 if that is not known */
};

struct epoch {
    uint64_t since;
    uint64_t unloaded_classes, sweeps, compilations;
    uint32_t collections;
    uint32_t generation[LIFETIME_COUNT];
};

enum perf_counter { PERF_UNLOADED, PERF_UNLOADED_SHARED, PERF_COMPILATIONS, PERF_COUNTER_COUNT };
enum { EPOCH_HISTORY = 256 };

struct epochs {
    const struct vm *vm;
    uint64_t collections_address; /* 0 unless every cycle that can unload is counted when it starts */
    uint64_t perf_addresses[PERF_COUNTER_COUNT]; /* 0 without perf data */
    bool can_redefine;

    struct epoch history[EPOCH_HISTORY];
    size_t count;
    uint64_t read_at;
    uint64_t unloading_seen_at;
    bool has_new_entries; /* read since the counters were */

    /* The sample that is being walked */
    const struct snapshot *sample;
    struct epoch then, now;
    bool needs_proof[LIFETIME_COUNT];
};

/* Finds the counters, which come into being while the JVM starts, and takes a first reading. */
void epochs_locate(struct epochs *epochs, const struct vm *vm, const struct flags *flags);
void epochs_begin_sample(struct epochs *epochs, const struct snapshot *sample);
/* Whether the entries that the walk used and that were first read after the sample are proved. */
bool epochs_prove_sample(struct epochs *epochs);
/* While this holds, samples should be walked within a millisecond or two. */
bool epochs_is_unloading(const struct epochs *epochs, uint64_t now);

/* Whether the entry may be used for this sample without being read again. */
static inline bool epochs_is_fresh(const struct epochs *epochs, const struct freshness *entry,
                                   enum lifetime lifetime)
{
    return (entry->generation && entry->generation == epochs->now.generation[lifetime]) ||
           entry->last_read_at >= epochs->sample->time;
}

/* Notes that the entry is part of this sample. */
static inline void epochs_use(struct epochs *epochs, struct freshness *entry, enum lifetime lifetime)
{
    if (entry->generation < epochs->then.generation[lifetime])
        entry->generation = epochs->then.generation[lifetime];
    if (entry->first_read_at > epochs->sample->time)
        epochs->needs_proof[lifetime] = true;
}

static inline bool epochs_needs_proof(const struct epochs *epochs)
{
    return epochs->needs_proof[LIFETIME_CLASS] || epochs->needs_proof[LIFETIME_CODE];
}

/* Call these once an entry has been read: for the first time, again, or again and found changed. */
void epochs_note_new(struct epochs *epochs, struct freshness *entry);
void epochs_note_unchanged(const struct epochs *epochs, struct freshness *entry);
void epochs_note_replaced(struct epochs *epochs);
