/* Userspace's part in sampling allocations; bpf/allocations.bpf.h explains the method. */
#pragma once

#include "capture/capture.h"
#include "pipeline/subject.h"

/* A thread that was there before the probes has a TLAB that BPF has not heard of, and may never take another.
 * This makes its next allocation known. The sample is one that a peek has shown. */
void allocations_watch_thread(struct capture *capture, struct subject *subject, const struct sample *sample);
/* The class of the object that a watchpoint's sample has caught; 0 if it cannot be found. */
uint64_t allocations_find_class(const struct capture *capture, struct subject *subject,
                                const struct sample *sample);
