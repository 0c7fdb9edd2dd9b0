#include "capture/timer_schedule.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"

enum {
    FEWEST_TICKS_PER_RESTART = 4,
    /* Long recordings are read in windows of about this length, by `top` and from the agent's files. */
    SHORTEST_WINDOW_SECONDS = 15,
};

/* These are shares of the ticks between two restarts. */
static const double LENGTH_SPREAD = 0.25, RATE_SPREAD = 0.15, LARGEST_CORRECTION = 0.35;
/* A restart drops the part of a period that has passed. */
static const double TICKS_LOST_PER_RESTART = 0.5;

static double draw_within(double spread)
{
    return (2 * drand48() - 1) * spread;
}

/* A period may keep step with a job by chance, and then every tick until the next restart hits the job. The
 * sampling error of N ticks grows as the root of N, so that many can do no harm. */
static double ticks_per_restart(const struct timer_schedule *schedule, uint64_t now)
{
    double age = fmin((double)(now - schedule->began_at), (double)(SHORTEST_WINDOW_SECONDS * SECOND));

    return fmax(sqrt(age / (double)schedule->interval) / 2, FEWEST_TICKS_PER_RESTART);
}

void timer_schedule_restart(struct timer_schedule *schedule, uint64_t now)
{
    if (!schedule->next_restart_at)
        schedule->began_at = schedule->restarted_at = now;
    double ticks = ticks_per_restart(schedule, now) * (1 + draw_within(LENGTH_SPREAD));

    schedule->elapsed = now - schedule->restarted_at;
    schedule->restarted_at = now;
    schedule->next_restart_at = now + (uint64_t)(ticks * (double)schedule->interval);
}

void timer_schedule_draw(const struct timer_schedule *schedule, struct timer_period *period)
{
    double interval = (double)schedule->interval;
    double ticks = (double)(schedule->next_restart_at - schedule->restarted_at) / interval;

    if (period->length) {
        uint64_t ticks_made = schedule->elapsed / period->length;
        period->ticks_owed += (double)schedule->elapsed / interval - (double)ticks_made;
    }
    /* What a long delay of a restart has left owing is not made up for: that would bend the rate for long. */
    period->ticks_owed = fmax(-ticks, fmin(period->ticks_owed, ticks));
    double correction = (period->ticks_owed + TICKS_LOST_PER_RESTART) / ticks + draw_within(RATE_SPREAD);
    period->length =
        (uint64_t)(interval / (1 + fmax(-LARGEST_CORRECTION, fmin(correction, LARGEST_CORRECTION))));
}

uint64_t timer_schedule_shortest_period(uint64_t interval)
{
    return (uint64_t)((double)interval / (1 + LARGEST_CORRECTION));
}
