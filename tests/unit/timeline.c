#include "tests/unit/unit.h"

#include <math.h>

#include "events/timeline.h"
#include "tests/unit/test_profile.h"

enum { PID = 7 };
static const uint64_t INTERVAL = 10 * MILLISECOND;
static const char *const METHODS[] = {"zero", "one", "two"};

static struct test_profile test;

static void begin(struct timeline *timeline, enum timeline_scope scope, size_t per_tick)
{
    profile_free(&test.profile);
    test_profile_open(&test, "wall");
    *timeline = (struct timeline){
        .scope = scope, .selection.per_tick = per_tick, .interval = INTERVAL, .accounting = &test.accounting};
    timeline_init(timeline);
}

static void take(struct timeline *timeline, enum sample_cause cause, uint32_t tid, uint64_t time,
                 stack_id stack, uint32_t weight)
{
    struct sample sample = {.header.time = time, .cause = cause, .weight = weight, .pid = PID, .tid = tid};
    struct observation observation =
        test_profile_observe(&test, METHODS[stack], cause == CAUSE_TIMER ? KERNEL_RUNNING : KERNEL_SLEEPING);

    timeline_take_sample(timeline, &sample, &observation);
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
    assert_true(fabs((double)test_profile_weight(&test, METHODS[stack], ANY_STATE) / (double)due - 1) <=
                tolerance);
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

TEST(a_wait_is_split_where_the_thread_is_woken)
{
    struct timeline timeline;

    begin(&timeline, TIME_OFF_CPU, 0);
    take(&timeline, CAUSE_SLEEP, 1, START + 100, 1, 1);
    timeline_take_event(&timeline, &(struct thread_event){{.type = RECORD_RETURN, .time = START + 1000},
                                                          .tid = 1,
                                                          .left_at = START + 100,
                                                          .woken_at = START + 700});
    assert_int_equal(test_profile_weight(&test, "one", KERNEL_SLEEPING), 600);
    assert_int_equal(test_profile_weight(&test, "one", KERNEL_RUNNABLE), 300);
    timeline_free(&timeline);
}

TEST(only_the_part_of_a_wait_within_the_recording_counts)
{
    struct timeline timeline;
    uint64_t time = START - 500;

    begin(&timeline, TIME_OFF_CPU, 0);
    accounting_stop(&test.accounting, START + 2000);
    sleep_for(&timeline, 1, &time, 1500, 1, 1);
    sleep_for(&timeline, 1, &time, 5000, 2, 1);
    assert_time(1, 1000, 0);
    assert_time(2, 1000, 0);
    timeline_free(&timeline);
}

TEST(a_wait_whose_end_was_lost_ends_with_the_next_one_or_the_process)
{
    struct timeline timeline;

    begin(&timeline, TIME_OFF_CPU, 0);
    take(&timeline, CAUSE_SLEEP, 1, START, 1, 1);
    take(&timeline, CAUSE_SLEEP, 1, START + 300, 2, 1);
    timeline_forget_process(&timeline, PID + 1, START + 400);
    timeline_forget_process(&timeline, PID, START + 1000);
    timeline_settle(&timeline, START + 9000);
    assert_time(1, 300, 0);
    assert_time(2, 700, 0);
    assert_int_equal(timeline.threads.count, 0);
    timeline_free(&timeline);
}

TEST(a_wait_is_divided_between_the_periods_that_it_spans)
{
    struct timeline timeline;
    struct merger merger;
    struct profile old;

    begin(&timeline, TIME_OFF_CPU, 0);
    take(&timeline, CAUSE_SLEEP, 1, START, 1, 1);
    timeline_settle(&timeline, START + 400);
    assert_time(1, 400, 0);
    test_profile_rotate(&test, &old, &merger);
    timeline_carry(&timeline, &merger);
    merger_close(&merger);
    profile_free(&old);
    timeline_settle(&timeline, START + 1000);
    assert_time(1, 600, 0);
    timeline_free(&timeline);
}

TEST(short_waits_are_left_out_and_a_long_one_counts_whole_across_periods)
{
    struct timeline timeline;
    uint64_t time = START;

    begin(&timeline, TIME_OFF_CPU, 0);
    timeline.selection.shortest_wait = 50 * MILLISECOND;
    sleep_for(&timeline, 1, &time, 49 * MILLISECOND, 1, 1);
    take(&timeline, CAUSE_SLEEP, 1, time, 2, 1);
    timeline_settle(&timeline, time + 30 * MILLISECOND);
    assert_int_equal(test.profile.values.count, 0);
    timeline_settle(&timeline, time + 80 * MILLISECOND);
    assert_int_equal(test_profile_weight(&test, METHODS[1], ANY_STATE), 0);
    assert_time(2, 80 * MILLISECOND, 0);
    assert_int_equal(profile_longest_wait(&test.profile, 0).length, 80 * MILLISECOND);
    timeline_free(&timeline);
}

RUN(cmocka_unit_test(short_waits_are_left_out_and_a_long_one_counts_whole_across_periods),
    cmocka_unit_test(a_wait_is_split_where_the_thread_is_woken),
    cmocka_unit_test(only_the_part_of_a_wait_within_the_recording_counts),
    cmocka_unit_test(a_wait_whose_end_was_lost_ends_with_the_next_one_or_the_process),
    cmocka_unit_test(a_wait_is_divided_between_the_periods_that_it_spans),
    cmocka_unit_test(in_a_storm_a_thread_adds_up_although_the_timer_misses_it),
    cmocka_unit_test(ticks_do_not_keep_step_with_waits_that_add_up_to_the_interval),
    cmocka_unit_test(a_limit_remembers_no_thread_that_only_the_timer_has_hit),
    cmocka_unit_test(the_unsampled_waits_of_short_threads_go_to_the_sampled_waits_of_others))
