#include "tests/unit/unit.h"

#include "select/selector.h"

enum { MAX_THREADS = 300 };

struct thread {
    bool exists;
    size_t slot;
    unsigned group;
    unsigned taken, last_tick, ticks_waited;
    double weight;
};

static struct thread threads[MAX_THREADS];
static struct selector selector;
static unsigned tick;

static void take(void *context, void *chosen, double weight)
{
    struct thread *thread = chosen;

    assert_true(thread->exists && thread->group != NO_GROUP);
    assert_int_not_equal(thread->last_tick, tick);
    ((size_t *)context)[thread->group]++;
    thread->last_tick = tick;
    thread->taken++;
    thread->weight += weight;
}

static void begin(void)
{
    selector_free(&selector);
    selector = (struct selector){0};
    memset(threads, 0, sizeof(threads));
    for (size_t group = 0; group < SELECTOR_GROUPS; group++)
        selector.groups[group].quota = 1 + (size_t)random() % 12;
}

static void move(struct thread *thread, unsigned group)
{
    if (!thread->exists)
        *thread = (struct thread){.exists = true, .slot = selector_add(&selector, thread)};
    selector_move(&selector, thread->slot, thread->group = group);
}

/* Each group gives its quota, or all that it has. */
static void run_tick(void)
{
    size_t ready[SELECTOR_GROUPS + 1] = {0}, taken[SELECTOR_GROUPS] = {0};

    for (const struct thread *thread = threads; thread < threads + MAX_THREADS; thread++)
        ready[thread->group] += thread->exists;
    tick++;
    selector_tick(&selector, take, taken);
    for (size_t group = 0; group < SELECTOR_GROUPS; group++)
        assert_int_equal(taken[group], ready[group] < selector.groups[group].quota
                                           ? ready[group]
                                           : selector.groups[group].quota);
}

TEST(a_steady_crowd_is_taken_in_turn)
{
    for (int round = 0; round < 50; round++) {
        size_t count = (size_t)random() % MAX_THREADS;
        unsigned ticks = 1 + (unsigned)random() % 400;
        begin();
        for (size_t i = 0; i < count; i++)
            move(&threads[i], (unsigned)random() % (NO_GROUP + 1));
        for (unsigned i = 0; i < ticks; i++)
            run_tick();

        for (const struct thread *a = threads; a < threads + count; a++) {
            for (const struct thread *b = threads; b < threads + count; b++)
                assert_true(a->group != b->group || a->taken <= b->taken + 1);
            assert_true(a->group == NO_GROUP ||
                        (a->weight > (double)ticks - MAX_THREADS && a->weight < ticks + MAX_THREADS));
        }
    }
}

/* The first few threads stay ready while the others come, go and change groups. */
TEST(no_thread_starves_and_weights_stay_true_under_churn)
{
    enum { STEADY = 8, TICKS = 20000 };

    for (int round = 0; round < 4; round++) {
        begin();
        for (size_t i = 0; i < MAX_THREADS; i++)
            move(&threads[i * 37 % MAX_THREADS], (unsigned)(i * 37 % MAX_THREADS) % SELECTOR_GROUPS);
        for (int i = 0; i < TICKS; i++) {
            for (int change = 0; change < 10; change++) {
                struct thread *thread = &threads[STEADY + random() % (MAX_THREADS - STEADY)];
                if (thread->exists && random() % 3 == 0)
                    selector_remove(&selector, thread->slot), thread->exists = false;
                else
                    move(thread, (unsigned)random() % (NO_GROUP + 1));
            }
            run_tick();
            for (struct thread *thread = threads; thread < threads + STEADY; thread++) {
                thread->ticks_waited = thread->last_tick == tick ? 0 : thread->ticks_waited + 1;
                assert_true(thread->ticks_waited <= MAX_THREADS / selector.groups[thread->group].quota);
            }
        }
        for (const struct thread *thread = threads; thread < threads + STEADY; thread++)
            assert_true(thread->weight > 0.95 * TICKS && thread->weight < 1.05 * TICKS);
    }
    selector_free(&selector);
}

RUN(cmocka_unit_test(a_steady_crowd_is_taken_in_turn),
    cmocka_unit_test(no_thread_starves_and_weights_stay_true_under_churn))
