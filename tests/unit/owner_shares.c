#include "tests/unit/unit.h"

#include "events/owner_shares.h"
#include "tests/unit/test_profile.h"

enum {
    PID = 7,
    WAITER = 1,
    SECOND_WAITER = 2,
    OWNER = 3,
    OTHER_OWNER = 4,
    LOCK = 0x5000,
    STACK_SIZE = 1 << 17
};

static struct test_profile test;
static struct owner_shares owners;

static uint64_t at(uint64_t milliseconds)
{
    return START + milliseconds * MILLISECOND;
}

/* The numbers by which a lock may name a thread */

static uint64_t java_thread_of(uint32_t tid)
{
    return 0x100000 + 0x1000 * (uint64_t)tid;
}

static uint64_t java_id_of(uint32_t tid)
{
    return 40 + tid;
}

static uint64_t stack_of(uint32_t tid)
{
    return 0x7000000000 + ((uint64_t)tid << 24);
}

static uint64_t locked_object_of(uint32_t tid)
{
    return 0x800000 + 16 * (uint64_t)tid;
}

static uint64_t place_in_stack_of(uint32_t tid)
{
    return stack_of(tid) + STACK_SIZE - 8;
}

static void begin(void)
{
    owner_shares_free(&owners);
    profile_free(&test.profile);
    test_profile_open(&test, "lock-owner");
    owners = (struct owner_shares){.accounting = &test.accounting, .interval = 10 * MILLISECOND};
}

static frame_id lock_class(void)
{
    return test_profile_frame(&test, FRAME_CLASS, "Lock");
}

static void take(enum sample_cause cause, uint32_t tid, uint64_t time, const char *method, bool waits)
{
    struct observation observation = test_profile_observe(&test, method, KERNEL_RUNNING);
    struct sample sample = {.header.time = at(time),
                            .cause = cause,
                            .weight = 1,
                            .pid = PID,
                            .tid = tid,
                            .wait.address = waits ? LOCK : 0,
                            .jvm_thread = java_thread_of(tid),
                            .stack_start = stack_of(tid),
                            .stack_top = stack_of(tid) + STACK_SIZE,
                            .owner_keys = {java_id_of(tid), {locked_object_of(tid)}}};

    owner_shares_take_sample(&owners, &sample, &observation, waits ? lock_class() : 0);
}

static void tell(enum record_type type, uint32_t tid, uint64_t time, uint64_t owner)
{
    owner_shares_take_event(
        &owners, &(struct thread_event){{.type = type, .time = at(time)}, PID, tid, .owner = owner});
}

/* BPF names the owner ahead of each sample, the waiter's own too. */
static void begin_wait(uint32_t tid, uint64_t time, uint64_t owner)
{
    tell(RECORD_OWNER, tid, time, owner);
    take(CAUSE_SLEEP, tid, time, "waiter", true);
}

static void tick(uint32_t tid, uint64_t time, const char *method, uint64_t owner)
{
    tell(RECORD_OWNER, WAITER, time, owner);
    take(CAUSE_TIMER, tid, time, method, false);
}

static void charge(uint64_t from, uint64_t to)
{
    frame_id class = lock_class();

    owner_shares_charge(&owners,
                        &(struct observation){.stack = stacks_intern(&test.profile.stacks, &class, 1)},
                        (struct period){at(from), at(to) - at(from)});
}

static void end_wait(uint32_t tid, uint64_t from, uint64_t to)
{
    charge(from, to);
    tell(RECORD_RETURN, tid, to, 0);
}

static void assert_charged(const char *method, uint64_t milliseconds)
{
    assert_in_range(test_profile_weight(&test, method, ANY_STATE) + 10, milliseconds * MILLISECOND,
                    milliseconds * MILLISECOND + 10);
}

TEST(a_sleeping_owner_is_found_by_each_of_its_names)
{
    uint64_t (*const names[])(uint32_t) = {java_thread_of, java_id_of, place_in_stack_of, locked_object_of};

    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        begin();
        take(CAUSE_SLEEP, OWNER, 0, "holder", false);
        take(CAUSE_SLEEP, OTHER_OWNER, 0, "bystander", false);
        begin_wait(WAITER, 10, names[i](OWNER));
        end_wait(WAITER, 10, 50);
        owner_shares_settle(&owners, at(50), true);
        assert_charged("holder", 40);
        assert_int_equal(test.profile.values.count, 1);
    }
}

TEST(a_running_owner_is_charged_by_its_ticks)
{
    begin();
    begin_wait(WAITER, 0, java_thread_of(OWNER));
    for (uint64_t time = 10; time <= 40; time += 10) {
        tick(OWNER, time, time == 20 ? "rare" : "common", java_thread_of(OWNER));
        tick(OTHER_OWNER, time + 1, "bystander", java_thread_of(OWNER));
    }
    end_wait(WAITER, 0, 48);
    owner_shares_settle(&owners, at(48), true);
    assert_charged("common", 36);
    assert_charged("rare", 12);
    assert_charged("bystander", 0);
}

TEST(an_owner_is_charged_for_each_waiter)
{
    begin();
    take(CAUSE_SLEEP, OWNER, 0, "first", false);
    begin_wait(WAITER, 0, java_thread_of(OWNER));
    tell(RECORD_RETURN, OWNER, 30, 0);
    tell(RECORD_OWNER, WAITER, 30, java_thread_of(OTHER_OWNER));
    take(CAUSE_SLEEP, OTHER_OWNER, 30, "second", false);
    begin_wait(SECOND_WAITER, 30, java_thread_of(OTHER_OWNER));
    end_wait(WAITER, 0, 60);
    end_wait(SECOND_WAITER, 30, 60);
    owner_shares_settle(&owners, at(60), true);
    assert_charged("first", 30);
    assert_charged("second", 60);
}

TEST(waits_without_a_known_owner_are_marked)
{
    begin();
    begin_wait(WAITER, 0, 0);
    end_wait(WAITER, 0, 5);
    owner_shares_settle(&owners, at(5), true);
    begin_wait(WAITER, 10, java_thread_of(OWNER));
    end_wait(WAITER, 10, 13);
    owner_shares_settle(&owners, at(13), true);
    assert_charged("[no owner]", 5);
    assert_charged("[owner not sampled]", 3);
}

TEST(a_wait_goes_on_in_the_next_period_until_its_process_ends)
{
    struct merger merger;
    struct profile old;

    begin();
    take(CAUSE_SLEEP, OWNER, 0, "holder", false);
    begin_wait(WAITER, 0, java_thread_of(OWNER));
    charge(0, 20);
    owner_shares_settle(&owners, at(20), true);
    assert_charged("holder", 20);

    test_profile_rotate(&test, &old, &merger);
    owner_shares_carry(&owners, &merger);
    merger_close(&merger);
    profile_free(&old);
    charge(20, 70);
    owner_shares_forget_process(&owners, PID, at(70));
    owner_shares_settle(&owners, at(90), true);
    assert_charged("holder", 50);
    assert_int_equal(owners.threads.count + owners.holders.count + owners.locks.count, 0);
}

RUN(cmocka_unit_test(a_sleeping_owner_is_found_by_each_of_its_names),
    cmocka_unit_test(a_running_owner_is_charged_by_its_ticks),
    cmocka_unit_test(an_owner_is_charged_for_each_waiter),
    cmocka_unit_test(waits_without_a_known_owner_are_marked),
    cmocka_unit_test(a_wait_goes_on_in_the_next_period_until_its_process_ends))
