/* A timer with a fixed period keeps step with any job that has a related one, and then hits it always or
 * never. The kernel has no timer whose period varies, so hotwalk restarts the timers every few ticks with a
 * period that is drawn anew. It counts the ticks that were made, and steers the draws so that the mean time
 * between ticks is the interval. */
#pragma once

#include <stdint.h>

/* All zeros but for the interval is a schedule that has not begun. */
struct timer_schedule {
    uint64_t interval;
    uint64_t began_at, restarted_at, next_restart_at;
    uint64_t period;
    double ticks_owed;
};

/* Chooses `period` and `next_restart_at`, for timers that are restarted now. */
void timer_schedule_restart(struct timer_schedule *schedule, uint64_t now);
/* No period is shorter than this. */
uint64_t timer_schedule_shortest_period(uint64_t interval);
