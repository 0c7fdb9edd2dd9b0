#include "tests/unit/unit.h"

#include <math.h>

#include "base/clock.h"
#include "pipeline/timeline.h"

enum { STACKS = 3, PID = 7 };
static const uint64_t START = SECOND, INTERVAL = 10 * MILLISECOND;

static double time_by_stack[STACKS];

static void add(void *context, uint32_t event, const struct observation *observation,
                struct profile_value value, struct period period)
{
    (void)context, (void)event, (void)period;
    time_by_stack[observation->key.stack] += (double)value.weight;
}

static void begin(struct timeline *timeline, enum timeline_scope scope, size_t per_tick)
{
    memset(time_by_stack, 0, sizeof(time_by_stack));
    *timeline = (struct timeline){.scope = scope,
                                  .selection.per_tick = per_tick,
                                  .interval = INTERVAL,
                                  .add = add,
                                  .long_absence = SECOND};
    timeline_init(timeline);
    timeline_start(timeline, START);
}

static void take(struct timeline *timeline, enum sample_cause cause, uint32_t tid, uint64_t time,
                 stack_id stack, uint32_t weight)
{
    struct sample sample = {.header.time = time, .cause = cause, .weight = weight, .pid = PID, .tid = tid};
    timeline_take_sample(timeline, &sample, &(struct observation){.key.stack = stack});
}

static void sleep_for(struct timeline *timeline, uint32_t tid, uint64_t *time, uint64_t length,
                      stack_id stack, uint32_t weight)
{
    take(timeline, CAUSE_SLEEP, tid, *time, stack, weight);
    timeline_take_event(timeline, &(struct thread_event){
                                      .header = {.type = RECORD_RETURN, .time = *time + length},
                                      .tid = tid,
                                      .left_at = *time,
                                  });
    *time += length;
}

static void assert_time(stack_id stack, uint64_t due, double tolerance)
{
    assert_true(fabs(time_by_stack[stack] / (double)due - 1) <= tolerance);
}

TEST(ticks_do_not_keep_step_with_waits_that_add_up_to_the_interval)
{
    enum { ROUNDS = 20000 };
    struct timeline timeline;

    for (size_t per_tick = 0; per_tick <= 1; per_tick++) {
        uint64_t time = START;
        begin(&timeline, ALL_TIME, per_tick);
        for (int i = 0; i < ROUNDS; i++) {
            sleep_for(&timeline, 1, &time, 3 * MILLISECOND, 1, 1);
            sleep_for(&timeline, 1, &time, 7 * MILLISECOND, 2, 1);
        }
        timeline_settle(&timeline, time);
        assert_time(1, 3 * MILLISECOND * ROUNDS, 0.05);
        assert_time(2, 7 * MILLISECOND * ROUNDS, 0.05);
        timeline_free(&timeline);
    }
}

/* No event tells a timeline of time on the CPU that a thread has ended. */
TEST(a_limit_remembers_no_thread_that_only_the_timer_has_hit)
{
    enum { THREADS = 100000, PER_INTERVAL = 4 };
    struct timeline timeline;

    begin(&timeline, TIME_ON_CPU, 2);
    for (uint32_t tid = 1; tid <= THREADS; tid++)
        take(&timeline, CAUSE_TIMER, tid, START + tid * INTERVAL / PER_INTERVAL, 1, 1);
    assert_int_equal(timeline.threads.count, 0);
    assert_in_range(timeline.limits[0].running.capacity, 1, 8 * PER_INTERVAL);
    assert_time(1, THREADS * INTERVAL, 0.001);
    timeline_free(&timeline);
}

/* Each thread waits briefly under stack 1, and then for a millisecond under stack 2, which only one in four
 * is sampled for. */
TEST(the_unsampled_waits_of_short_threads_go_to_the_sampled_waits_of_others)
{
    enum { THREADS = 4000, WEIGHT = 4 };
    struct timeline timeline;
    uint64_t time = START;

    begin(&timeline, TIME_OFF_CPU, 0);
    for (uint32_t tid = 1; tid <= THREADS; tid++) {
        bool is_sampled = tid % WEIGHT == 0;
        sleep_for(&timeline, tid, &time, 10 * MICROSECOND, 1, 1);
        if (is_sampled)
            sleep_for(&timeline, tid, &time, MILLISECOND, 2, WEIGHT);
        timeline_take_event(&timeline, &(struct thread_event){.header = {.type = RECORD_EXIT, .time = time},
                                                              .tid = tid,
                                                              .unreported = is_sampled ? 0 : MILLISECOND});
    }
    timeline_settle(&timeline, time);
    assert_time(1, 10 * MICROSECOND * THREADS, 0.001);
    assert_time(2, MILLISECOND * THREADS, 0.001);
    timeline_free(&timeline);
}

/* The thread runs for a millisecond between its waits, and the timer hits it half as often as is due. */
TEST(in_a_storm_a_thread_adds_up_although_the_timer_misses_it)
{
    enum { ROUNDS = 10000, ROUNDS_PER_TICK = 20, WEIGHT = 4 };
    struct timeline timeline;
    uint64_t time = START;

    begin(&timeline, ALL_TIME, 0);
    for (int i = 0; i < ROUNDS; i++) {
        if (i % ROUNDS_PER_TICK == 1)
            take(&timeline, CAUSE_TIMER, 1, time, 1, 1);
        time += MILLISECOND;
        sleep_for(&timeline, 1, &time, MILLISECOND, 2, WEIGHT);
    }
    timeline_settle(&timeline, time);
    assert_time(1, INTERVAL * ROUNDS / ROUNDS_PER_TICK, 0.001);
    assert_time(2, time - START - INTERVAL * ROUNDS / ROUNDS_PER_TICK, 0.002);
    timeline_free(&timeline);
}

RUN(cmocka_unit_test(in_a_storm_a_thread_adds_up_although_the_timer_misses_it),
    cmocka_unit_test(ticks_do_not_keep_step_with_waits_that_add_up_to_the_interval),
    cmocka_unit_test(a_limit_remembers_no_thread_that_only_the_timer_has_hit),
    cmocka_unit_test(the_unsampled_waits_of_short_threads_go_to_the_sampled_waits_of_others))
