/* Times and durations are 64-bit counts of nanoseconds. This header has the units, and reads the system's
 * clocks in that form. */
#pragma once

#include <stdint.h>
#include <time.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)

static inline uint64_t clock_read(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

/* Nanoseconds on the clock that stamps samples. */
static inline uint64_t clock_now(void)
{
    return clock_read(CLOCK_MONOTONIC);
}
