/* Bounds what sampling allocations costs, by the rates of watchpoints' hits and of probes on each CPU. The
 * global functions are so that the verifier does not follow each outcome through the caller. */
#pragma once

#include "bpf/snapshot.bpf.h"

enum {
    /* A hit costs ten times as much as a probe, so strides grow to keep a mean time between a CPU's hits. It
     * doubles as the hits add up, which holds a share's error to about 0.7 points while the cost falls. */
    FIRST_NANOSECONDS_PER_HIT = 400000,
    HITS_PER_DOUBLING = 3000,
    MOST_DOUBLINGS = 3,
    /* An interval below this shortens the time in proportion. */
    USUAL_INTERVAL = 512 << 10,
    FEWEST_NANOSECONDS_PER_HIT = 100000,
    HITS_PER_ADJUSTMENT = 32,
    MOST_INTERVALS_PER_STRIDE = 1 << 14,

    /* Probes that come this fast, with so few bytes for each, are taken out for a while. */
    STORM_PROBES = 4096,
    STORM_NANOSECONDS = 80000000,
    STORM_BYTES_PER_PROBE = 4096,
};

const volatile __u32 allocation_interval;

__u64 watchpoint_hits; /* only as far as they matter */

struct allocation_rates {
    __u64 hits, hits_since, intervals_per_stride;
    __u64 probes, probes_since;
};

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct allocation_rates);
} allocation_rates SEC(".maps");

static __always_inline struct allocation_rates *rates_of_cpu(void)
{
    return bpf_map_lookup_elem(&allocation_rates, &(__u32){0});
}

static __always_inline __u64 nanoseconds_per_hit(void)
{
    __u64 doublings = watchpoint_hits / HITS_PER_DOUBLING, interval = allocation_interval;
    __u64 time = (__u64)FIRST_NANOSECONDS_PER_HIT
                 << (doublings < MOST_DOUBLINGS ? doublings : MOST_DOUBLINGS);

    time = interval < USUAL_INTERVAL ? time * interval / USUAL_INTERVAL : time;
    return time > FEWEST_NANOSECONDS_PER_HIT ? time : FEWEST_NANOSECONDS_PER_HIT;
}

/* Counts so many hits on this CPU, and returns the length for new strides, in intervals. */
__noinline int intervals_per_stride(__u64 time, __u64 hits)
{
    struct allocation_rates *cpu = rates_of_cpu();

    if (!cpu)
        return 1;
    __u64 elapsed = time - cpu->hits_since, wanted = nanoseconds_per_hit();
    if (hits && watchpoint_hits < MOST_DOUBLINGS * HITS_PER_DOUBLING)
        __sync_fetch_and_add(&watchpoint_hits, hits);
    cpu->hits += hits;
    if (cpu->hits >= HITS_PER_ADJUSTMENT || elapsed > 2 * HITS_PER_ADJUSTMENT * wanted) {
        __u64 intervals = cpu->intervals_per_stride * cpu->hits * wanted / (elapsed + 1) + 1;
        cpu->intervals_per_stride =
            intervals < MOST_INTERVALS_PER_STRIDE ? intervals : MOST_INTERVALS_PER_STRIDE;
        cpu->hits = 0;
        cpu->hits_since = time;
    }
    return (int)cpu->intervals_per_stride;
}

static __always_inline __u64 stride_length(const struct draft *draft, __u64 hits)
{
    return (__u64)allocation_interval * (__u32)intervals_per_stride(draft->time, hits);
}

/* Without TLABs, or with tiny ones, the probes' traps alone would slow the JVM many times over. */
__noinline int watch_for_storm(__u32 pid, __u64 time, __u64 bytes_since_last_probe)
{
    struct allocation_rates *cpu = rates_of_cpu();

    if (!cpu || bytes_since_last_probe >= STORM_BYTES_PER_PROBE)
        return 0;
    if (time > cpu->probes_since + STORM_NANOSECONDS) {
        cpu->probes = 0;
        cpu->probes_since = time;
    }
    struct thread_event *event =
        ++cpu->probes == STORM_PROBES ? begin_thread_event(RECORD_STORM, time, pid, 0) : NULL;
    if (event) {
        event->left_at = cpu->probes_since;
        bpf_ringbuf_submit(event, BPF_RB_FORCE_WAKEUP);
    }
    return 0;
}
