/* The timer, perf's counters and tracepoints all run BPF through perf events. Counters are opened for each
 * CPU and not for each thread, so a new thread is followed from its first instruction. A tracepoint runs its
 * program on every CPU, wherever it was opened. */
#pragma once

#include <bpf/libbpf.h>

#include "capture/catalog.h"
#include "capture/timer_schedule.h"

/* All zeros, with the first three set, is one that is not attached. */
struct counter {
    const struct bpf_program *program;
    struct source source;
    size_t cpu_count;
    struct attached_event *events; /* by CPU */
};

/* Reports a failure, and returns a negative errno. Call it again for CPUs that have come online. */
int counter_attach(struct counter *counter);
/* For a timer whose schedule has just been restarted. Gives it a new period on each CPU. */
void counter_draw_periods(const struct counter *counter, const struct timer_schedule *schedule);
void counter_detach(struct counter *counter);
