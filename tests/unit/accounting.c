#include "tests/unit/unit.h"

#include "output/quality_text.h"
#include "profile/labels.h"
#include "tests/unit/test_profile.h"

static void add(struct test_profile *test, uint32_t event, struct observation observation)
{
    accounting_add(&test->accounting, event, &observation, (struct profile_value){4, 400},
                   (struct period){START, 0}, 1);
}

TEST(each_event_has_its_own_counts)
{
    struct test_profile test;
    const struct profile_facts *facts = &test.profile.facts;

    test_profile_open(&test, "exception");
    event_table_choose("alloc", &test.profile.facts.events);
    add(&test, 1, (struct observation){.is_approximate = true});
    add(&test, 1, (struct observation){.is_approximate = true});
    add(&test, 1, (struct observation){0});
    add(&test, 0, (struct observation){.broken_reason = "truncated"});
    add(&test, 0, (struct observation){.has_coarse_leaf = true});
    test.profile.facts.quality.lost = 7;

    assert_text(quality_describe(facts, 0, TOPIC_COUNTS),
                "2 samples, 1 whole, 1 broken (truncated 1), 7 lost among all events");
    assert_text(quality_describe(facts, 0, TOPIC_INFERRED),
                "1 exception samples (50.0%) have an inferred leaf");
    assert_text(quality_describe(facts, 0, TOPIC_APPROXIMATE), "");
    assert_text(quality_describe(facts, 1, TOPIC_COUNTS),
                "3 samples, 3 whole, 0 broken, 7 lost among all events");
    assert_int_equal(facts->quality.events[1].approximate, 2);
    assert_text(quality_describe_total(facts), "5 samples, 4 whole, 1 broken (truncated 1), 7 lost");
    profile_free(&test.profile);
}

TEST(equal_stacks_and_labels_share_an_entry)
{
    struct test_profile test;

    test_profile_open(&test, "wall");
    add(&test, 0, test_profile_observe(&test, "work", KERNEL_RUNNING));
    add(&test, 0, test_profile_observe(&test, "work", KERNEL_RUNNING));
    add(&test, 0, test_profile_observe(&test, "work", KERNEL_SLEEPING));
    add(&test, 0, test_profile_observe(&test, "rest", KERNEL_SLEEPING));
    assert_int_equal(test.profile.values.count, 3);
    assert_int_equal(pool_last_id(&test.profile.label_sets), 2);
    assert_int_equal(test_profile_weight(&test, "work", KERNEL_RUNNING), 800);
    assert_int_equal(test_profile_weight(&test, "work", KERNEL_SLEEPING), 400);
    profile_free(&test.profile);
}

TEST(periods_follow_each_other_on_the_calendar)
{
    struct test_profile test;
    const struct period *period = &test.profile.facts.period;

    test_profile_open(&test, "cpu");
    test.profile.keeps_moments = true;
    uint64_t first_start = period->start;
    assert_in_range(first_start - START + clock_now(), clock_read(CLOCK_REALTIME) - SECOND,
                    clock_read(CLOCK_REALTIME) + SECOND);
    accounting_end_period(&test.accounting, START + 5 * SECOND);
    assert_int_equal(period->length, 5 * SECOND);

    accounting_begin_period(&test.accounting);
    assert_in_range(period->start - first_start, 4 * SECOND, 6 * SECOND);
    accounting_extend_period(&test.accounting, START + 7 * SECOND);
    assert_int_equal(period->length, 2 * SECOND);
    /* A sample that is late for its own period goes to the start of this one. */
    add(&test, 0, (struct observation){0});
    assert_int_equal(test.profile.moments.items[0].period.start, period->start);

    accounting_stop(&test.accounting, START + 8 * SECOND);
    assert_false(accounting_covers(&test.accounting, START - 1));
    assert_true(accounting_covers(&test.accounting, START + 8 * SECOND));
    assert_false(accounting_covers(&test.accounting, START + 8 * SECOND + 1));
    profile_free(&test.profile);
}

TEST(an_observation_keeps_its_stack_and_labels_in_the_next_period)
{
    const struct thread_state parked = {JVM_BLOCKED, WAIT_PARK, KERNEL_RUNNABLE};
    const char *const texts[LABEL_KINDS] = {"[Main pid=7 container=c0ffee]", "[worker tid=9]",
                                            "[blocked: park, runnable]"};
    struct test_profile test;
    struct merger merger;
    struct profile old;

    test_profile_open(&test, "wall");
    struct observation kept = test_profile_observe(&test, "work", KERNEL_RUNNING);
    profile_intern_process(&test.profile, 1, "Gone", "");
    profile_intern_thread(&test.profile, 1, 2, "gone");
    kept.labels = (struct label_set){{profile_intern_process(&test.profile, 7, "Main", "c0ffee"),
                                      profile_intern_thread(&test.profile, 7, 9, "worker"),
                                      thread_state_to_id(parked)}};
    test_profile_rotate(&test, &old, &merger);
    observation_carry(&kept, &merger);
    merger_close(&merger);
    profile_free(&old);

    add(&test, 0, kept);
    assert_int_equal(test_profile_weight(&test, "work", KERNEL_RUNNABLE), 400);
    assert_int_equal(profile_get_thread(&test.profile, kept.labels.values[LABEL_THREAD])->pid, 7);
    for (enum label_kind kind = 0; kind < LABEL_KINDS; kind++)
        assert_text(label_traits[kind].describe(&test.profile, kept.labels.values[kind]), texts[kind]);
    profile_free(&test.profile);
}

RUN(cmocka_unit_test(each_event_has_its_own_counts), cmocka_unit_test(equal_stacks_and_labels_share_an_entry),
    cmocka_unit_test(periods_follow_each_other_on_the_calendar),
    cmocka_unit_test(an_observation_keeps_its_stack_and_labels_in_the_next_period))
