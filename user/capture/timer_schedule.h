/* A timer with a fixed period keeps step with any job that has a related one, and then hits it always or
 * never. The kernel has no timer whose period varies, so hotwalk restarts the timers every few ticks with a
 * period that is drawn anew. It counts the ticks that were made, and steers the draws so that the mean time
 * between ticks is the interval.
 *
 * Each CPU draws its own period. Ticks that came together would disturb each other: the first holds up a
 * thread, and the second then finds the thread that waits for it asleep. */
#pragma once

#include <stdint.h>

/* When the timers are restarted. All zeros but for the interval is a schedule that has not begun. */
struct timer_schedule {
    uint64_t interval;
    uint64_t began_at, restarted_at, next_restart_at;
    uint64_t elapsed; /* between the last two restarts */
};

/* One CPU's timer. All zeros before its first restart. */
struct timer_period {
    uint64_t length;
    double ticks_owed;
};

/* Chooses `next_restart_at`, for timers that are restarted now. */
void timer_schedule_restart(struct timer_schedule *schedule, uint64_t now);
/* Chooses a timer's period until then. Call it once for each timer, after each restart. */
void timer_schedule_draw(const struct timer_schedule *schedule, struct timer_period *period);
/* No period is shorter than this. */
uint64_t timer_schedule_shortest_period(uint64_t interval);
