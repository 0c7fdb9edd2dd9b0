/* Before JDK 24, one of a monitor's waiters wakes after 1, 8, 64 and 512 ms, and then every second, to try it
 * again. So one wait is several absences. They are recognised here, where even the unsampled ones are seen.
 */
#pragma once

#include "bpf/snapshot.bpf.h"

enum {
    FIRST_RETRY_PERIOD = 1000000,
    RETRY_GROWTH = 8,
    LAST_RETRY_PERIOD = 1000000000,
    LONGEST_RETRY = 1000000,
    TIMER_LATENESS = 2000000, /* and an eighth of the period */
};

static __always_inline void note_end_of_absence(struct retries *retries, __u64 length, __u64 now)
{
    __u64 period = retries->period ? retries->period * RETRY_GROWTH : FIRST_RETRY_PERIOD;

    period = period < LAST_RETRY_PERIOD ? period : LAST_RETRY_PERIOD;
    retries->period = length - period < TIMER_LATENESS + period / 8 ? period : 0;
    retries->returned_at = now;
}

static __always_inline void note_start_of_absence(struct retries *retries, __u64 now)
{
    if (now > retries->returned_at + LONGEST_RETRY)
        retries->period = 0;
    if (!retries->period)
        retries->wait_began_at = now;
}

/* Ordinary waits often look like the first period, but hardly ever like the first two. */
static __always_inline bool is_long_wait(const struct retries *retries)
{
    return retries->period > FIRST_RETRY_PERIOD;
}
