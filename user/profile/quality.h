/* Users must be able to tell how far a profile can be trusted. So it counts, for each event, the samples
 * whose stacks are whole, broken, inferred or approximate, and those that were lost. All zeros counts
 * none. */
#pragma once

#include "profile/event.h"

/* What makes a JVM record the inlined methods at every pc */
#define RECORDED_LEAVES_FLAGS "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints"

enum { MAX_BROKEN_REASONS = 24, BROKEN_REASON_SIZE = 40 };

struct broken_count {
    char reason[BROKEN_REASON_SIZE];
    uint64_t samples;
};

struct sample_counts {
    uint64_t samples, whole;
    uint64_t inferred_leaves; /* samples at a pc for which the JVM has no record of the inlined methods */
    uint64_t approximate;     /* samples that were taken by a less exact method than the usual one */
    struct broken_count broken[MAX_BROKEN_REASONS]; /* the commonest first */
    size_t reason_count;
    bool is_incomplete; /* some samples came from a file without counts */
};

struct quality {
    struct sample_counts events[MAX_EVENTS]; /* in the order of the profile's events */
    /* These two are counted before a sample's event is known. */
    uint64_t lost;
    uint64_t shed; /* passed over to keep up, and made up for by the weights of others */
};

/* `broken_reason` is NULL for whole stacks. */
void counts_add_samples(struct sample_counts *counts, uint64_t samples, const char *broken_reason);
void counts_add(struct sample_counts *sum, const struct sample_counts *part);
struct sample_counts quality_total(const struct quality *quality);
