#include "tests/unit/unit.h"

#include <math.h>

#include "base/clock.h"
#include "capture/timer_schedule.h"

/* A job that runs for a share of each of its periods. */
struct job {
    uint64_t period, phase;
    double share;
};

struct counts {
    double ticks, hits;
};

static struct counts run(uint64_t interval, uint64_t duration, struct job job)
{
    struct timer_schedule schedule = {.interval = interval};
    struct timer_period period = {0};
    struct counts counts = {0};

    for (uint64_t now = 0, next; now < duration; now = next) {
        timer_schedule_restart(&schedule, now);
        timer_schedule_draw(&schedule, &period);
        assert_true(period.length >= timer_schedule_shortest_period(interval));
        /* hotwalk wakes a little late. */
        next = schedule.next_restart_at + (uint64_t)random() % MILLISECOND;
        for (uint64_t tick = now + period.length; tick <= next && tick <= duration; tick += period.length) {
            counts.ticks++;
            counts.hits += (double)((tick + job.phase) % job.period) < job.share * (double)job.period;
        }
    }
    return counts;
}

TEST(the_mean_period_is_the_interval)
{
    for (uint64_t interval = 100 * MICROSECOND; interval <= SECOND; interval *= 10) {
        struct counts counts = run(interval, 3000 * interval, (struct job){1, 0, 0});
        assert_in_range((uint64_t)counts.ticks, 3000 - 12, 3000 + 12);
    }
}

/* Errors are in standard deviations of ticks that fall independently of each other. */
TEST(no_rhythm_keeps_step)
{
    enum { RUNS = 500, TICKS = 300, INTERVAL_US = 10000 };
    static const uint64_t periods_us[] = {1000,  2000,  2500,  3333,   5000,   9871,
                                          10000, 20000, 50000, 100000, 1000000};

    for (size_t i = 0; i < sizeof(periods_us) / sizeof(*periods_us); i++) {
        struct job job = {periods_us[i] * MICROSECOND, 0, 0.1};
        double sum = 0, squares = 0;
        for (int round = 0; round < RUNS; round++) {
            job.phase = (uint64_t)random() % job.period;
            double hits = run(INTERVAL_US * MICROSECOND, TICKS * INTERVAL_US * MICROSECOND, job).hits;
            double error = (hits - TICKS * job.share) / sqrt(TICKS * job.share * (1 - job.share));
            assert_true(fabs(error) < 5);
            sum += error;
            squares += error * error;
        }
        assert_true(fabs(sum / RUNS) < 0.2);
        assert_true(sqrt(squares / RUNS) < 1.25);
    }
}

RUN(cmocka_unit_test(the_mean_period_is_the_interval), cmocka_unit_test(no_rhythm_keeps_step))
