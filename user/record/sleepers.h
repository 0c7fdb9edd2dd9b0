/* BPF samples a thread as it leaves the CPU, so it misses those that were asleep before the recording, and in
 * a storm it passes many over. Scans of the kernel's tasks find them. For each, this reads from outside what
 * BPF would have copied, with the same code where there is any, and hands the sample to the sampler. */
#pragma once

#include "capture/ring.h"
#include "record/sampler.h"

/* All zeros, with the first four members set, has made no scan. */
struct sleepers {
    struct programs *programs;
    struct sample_ring *ring;
    struct target_set *targets;
    struct sampler *sampler;

    struct assembly pieces;
    uint64_t period, scanned_at;
    uint64_t targets_added;         /* at the last scan */
    uint64_t unsampled_absences[2]; /* as counted at the last scan and at the one before */
};

/* Makes the first scans. Returns the length from which an absence is sure to be found. */
uint64_t sleepers_start(struct sleepers *sleepers);
/* Scans if there is a new target, or if threads have left unsampled and a scan is due. */
void sleepers_update(struct sleepers *sleepers, uint64_t now);
void sleepers_free(struct sleepers *sleepers);
