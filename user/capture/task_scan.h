/* A thread that stays asleep causes no event, so BPF never runs in it. A scan finds such threads with a BPF
 * iterator over all of the kernel's tasks, and wakes none. For each it gives a sample with all that the
 * kernel knows. What lies in the target's memory is for the caller to add, since an iterator cannot read
 * that. */
#pragma once

#include "capture/ring.h"

enum { SCANNED_SIZE = offsetof(struct sample, thread_window), SCANNED_PER_READ = 16 };

struct task_scan {
    struct capture_bpf *bpf;
    struct sample_ring *ring;
    int fd;
    struct sample *sample;
    uint8_t records[SCANNED_PER_READ * SCANNED_SIZE];
    size_t size, taken; /* bytes of the records */
};

/* For every thread of the targets, so that what BPF needs to know can be learnt from them. The timer and the
 * switches are sampled from the end of the first such scan. */
void task_scan_open_all(struct task_scan *scan, struct programs *programs, struct sample_ring *ring);
/* For the threads that are off the CPU unreported: all that were never seen, and those that left unsampled at
 * least `shortest` ago. Their returns are reported from then on. Switches must be followed. */
void task_scan_open_absent(struct task_scan *scan, struct programs *programs, struct sample_ring *ring,
                           uint64_t shortest);
/* Returns NULL at the end. The sample lasts until the next call, and has room for a stack of
 * SAMPLE_STACK_LIMIT. The ring is drained along the way. */
struct sample *task_scan_next(struct task_scan *scan);
/* Whether the thread of the last sample has stayed off the CPU, so that what was read of its memory since is
 * true of that sample. */
bool task_scan_is_still_absent(const struct task_scan *scan);
void task_scan_close(struct task_scan *scan);

/* Changes whenever a thread leaves the CPU unsampled, and so leaves something for a scan to find. */
uint64_t task_scan_count_unsampled(const struct programs *programs);
