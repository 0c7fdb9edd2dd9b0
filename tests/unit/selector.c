#include "tests/unit/unit.h"

#include <math.h>
#include <string.h>

#include "events/selector.h"

enum { MAX_THREADS = 300 };

static struct thread {
    unsigned taken, last_tick, longest_wait;
    double weight;
} threads[MAX_THREADS];
static unsigned tick;

struct picks {
    size_t ready_count, count;
};

static void take(void *context, size_t index, double weight)
{
    struct picks *picks = context;
    struct thread *thread = &threads[index];

    assert_true(index < picks->ready_count);
    assert_int_not_equal(thread->last_tick, tick);
    picks->count++;
    if (tick - thread->last_tick > thread->longest_wait)
        thread->longest_wait = tick - thread->last_tick;
    thread->last_tick = tick;
    thread->taken++;
    thread->weight += weight;
}

static struct selector begin(size_t quota)
{
    memset(threads, 0, sizeof(threads));
    tick = 0;
    return (struct selector){.quota = quota};
}

/* It gives its quota, or all that there are. */
static void run_tick(struct selector *selector, size_t ready_count)
{
    struct picks picks = {ready_count, 0};

    tick++;
    selector_tick(selector, ready_count, take, &picks);
    assert_int_equal(picks.count, ready_count < selector->quota ? ready_count : selector->quota);
}

TEST(each_lap_takes_every_thread_of_a_steady_crowd)
{
    for (int round = 0; round < 200; round++) {
        struct selector selector = begin(1 + (size_t)random() % 12);
        size_t count = 1 + (size_t)random() % MAX_THREADS, laps = 20;
        size_t lap_length = (count + selector.quota - 1) / selector.quota;
        for (size_t i = 0; i < laps * lap_length; i++)
            run_tick(&selector, count);

        for (const struct thread *thread = threads; thread < threads + count; thread++) {
            assert_in_range(thread->taken, laps, count % selector.quota ? 2 * laps : laps);
            assert_true(thread->longest_wait < 2 * lap_length);
        }
    }
}

/* The crowd is ready all the time, and the others together on one tick of each period. */
TEST(weights_are_true_for_threads_that_are_ready_in_a_rhythm)
{
    enum { CROWD = 100, OTHERS = 60, QUOTA = 10, BURSTS = 20000 };

    for (unsigned period = 2; period <= 2 * CROWD / QUOTA; period += 2) {
        struct selector selector = begin(QUOTA);
        for (unsigned i = 0; i < BURSTS * period; i++)
            run_tick(&selector, i % period ? CROWD : CROWD + OTHERS);

        for (size_t i = 0; i < CROWD + OTHERS; i++)
            assert_true(fabs(threads[i].weight / (i < CROWD ? BURSTS * period : BURSTS) - 1) < 0.15);
    }
}

RUN(cmocka_unit_test(each_lap_takes_every_thread_of_a_steady_crowd),
    cmocka_unit_test(weights_are_true_for_threads_that_are_ready_in_a_rhythm))
