/* BPF's records wait in a ring buffer until userspace drains it, which it does in batches to save wake-ups. A
 * drain joins each sample with the pieces that came ahead of it, and hands the records over in their
 * order. */
#pragma once

#include "capture/assembly.h"
#include "capture/programs.h"

struct sample_ring;

/* What they are given lasts only until they return. */
struct ring_handlers {
    void (*take_sample)(void *context, const struct sample *sample, const struct assembly *pieces);
    void (*take_thread_event)(void *context, const struct thread_event *event);
    void (*take_pauses)(void *context, const struct pause_reading *reading);
    void *context;
};

/* The programs must have started. Reports a failure and returns NULL. */
struct sample_ring *ring_open(const struct programs *programs, const struct ring_handlers *handlers);
void ring_close(struct sample_ring *ring);

/* Readable when BPF asks for an early drain. */
int ring_wakeup_fd(const struct sample_ring *ring);
/* Hands over the records that are waiting, and no more than that. */
void ring_drain(struct sample_ring *ring);
/* Samples that found the ring full. */
uint64_t ring_count_lost(const struct sample_ring *ring);
/* Events that were passed over to keep the ring from filling up. */
uint64_t ring_count_shed(const struct sample_ring *ring);
