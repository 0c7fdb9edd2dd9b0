/* Under a storm of events only some are sampled, each with the weight of those that it stands for. The chance
 * is fixed before the draw, so sums stay unbiased. */
#pragma once

#include "bpf/ring.bpf.h"

enum {
    THINNING_WINDOW_SHIFT = 27, /* about 130 ms */
    /* In each window and on each CPU, this many switches are sampled at each weight: 1, 4, 16 and so on. */
    SAMPLES_PER_WEIGHT_AND_CPU = 128,
    HEAVIEST_WEIGHT = 1 << 10,
};

/* Each combination of these bits is a kind of storm, and is counted apart. */
enum { STORM_OF_BUSY_THREADS = 1, STORM_OF_PREEMPTIONS = 2, STORM_KINDS = 4 };

/* Events that were passed over because the ring was filling up. */
__u64 shed_samples;

struct storm {
    __u64 window;
    __u64 events;
};

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, STORM_KINDS);
    __type(key, __u32);
    __type(value, struct storm);
} storms SEC(".maps");

/* Global so that the verifier does not follow each outcome through the caller. */
__noinline int weight_after(__u64 events, __u64 samples_per_weight)
{
    __u64 weight = 1;

    for (; weight < HEAVIEST_WEIGHT && events >= samples_per_weight * weight; weight *= 4)
        events -= samples_per_weight * weight;
    return (int)weight;
}

/* Counts an event on this CPU, and gives the weight that a sample of it would have. */
static __always_inline __u32 weight_on_cpu(__u32 kind, __u64 time)
{
    struct storm *storm = bpf_map_lookup_elem(&storms, &kind);

    if (!storm)
        return 1;
    if (storm->window != time >> THINNING_WINDOW_SHIFT)
        *storm = (struct storm){.window = time >> THINNING_WINDOW_SHIFT};
    return weight_after(storm->events++, SAMPLES_PER_WEIGHT_AND_CPU);
}

static __always_inline bool is_drawn(__u32 weight)
{
    return weight <= 1 || bpf_get_prandom_u32() % weight == 0;
}

/* Once the ring is half full, each further sixteenth halves the rate. A full ring would turn away large
 * samples before small ones; this draw knows nothing of the sample. */
static __always_inline bool draw_under_pressure(__u32 *weight)
{
    if (!is_drawn(*weight))
        return false;
    __u64 sixteenths = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) * 16 / ring_size;
    if (sixteenths < 8)
        return true;
    __u32 pressure = 2U << sixteenths % 8;
    *weight *= pressure;
    if (is_drawn(pressure))
        return true;
    __sync_fetch_and_add(&shed_samples, 1);
    return false;
}
