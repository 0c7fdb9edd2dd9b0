#include "record/drain_wait.h"

#include "base/clock.h"

enum {
    /* When a process exits, the samples that are still waiting cannot be read about. So a process that has
     * just been taken in is drained often, and the share of such samples stays small. */
    SHORTEST_DRAIN_PERIOD_MS = 1,
    LONGEST_DRAIN_PERIOD_MS = 500,
    AGE_PER_DRAIN_PERIOD = 100,
};

enum { POLLED_INTERRUPT, POLLED_RING, POLLED_TARGETS };

static uint64_t earlier(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t next_drain_at(const struct target_set *targets, uint64_t now)
{
    uint64_t soonest = now + SHORTEST_DRAIN_PERIOD_MS * MILLISECOND;
    uint64_t next = earlier(now + LONGEST_DRAIN_PERIOD_MS * MILLISECOND, target_set_next_update(targets));

    for (size_t i = 0; i < target_set_count(targets); i++) {
        const struct target *target = target_set_at(targets, i);
        uint64_t age = now - target_config(target)->admitted_at;
        next = earlier(next, target_is_urgent(target, now) ? now : now + age / AGE_PER_DRAIN_PERIOD);
    }
    return next > soonest ? next : soonest;
}

/* The timer gets new periods more often than the ring is drained. */
static void poll_until(struct drain_wait *wait, struct programs *programs, uint64_t deadline)
{
    for (uint64_t now = clock_now(), until = 0; until < deadline; now = clock_now()) {
        until = earlier(programs_vary_timer(programs, now), deadline);
        uint64_t timeout = until > now ? until - now : 0;
        if (ppoll(wait->polled.items, wait->polled.count,
                  &(struct timespec){(time_t)(timeout / SECOND), (long)(timeout % SECOND)}, NULL))
            return;
    }
}

void drain_wait_sleep(struct drain_wait *wait, struct programs *programs, const struct sample_ring *ring,
                      const struct target_set *targets, uint64_t deadline, int interrupt_fd)
{
    wait->polled.count = 0;
    vector_push(&wait->polled, (struct pollfd){.fd = interrupt_fd, .events = POLLIN});
    vector_push(&wait->polled, (struct pollfd){.fd = ring_wakeup_fd(ring), .events = POLLIN});
    for (size_t i = 0; i < target_set_count(targets); i++)
        vector_push(&wait->polled, (struct pollfd){.fd = target_process(target_set_at(targets, i))->pidfd,
                                                   .events = POLLIN});
    poll_until(wait, programs, earlier(deadline, next_drain_at(targets, clock_now())));

    /* From here on the pid may be another process's. */
    for (size_t i = 0; i < target_set_count(targets); i++)
        if (drain_wait_saw_exit(wait, i))
            target_memory(target_set_at(targets, i))->is_gone = true;
}

bool drain_wait_was_interrupted(const struct drain_wait *wait)
{
    return wait->polled.items[POLLED_INTERRUPT].revents;
}

bool drain_wait_saw_exit(const struct drain_wait *wait, size_t target_index)
{
    return wait->polled.items[POLLED_TARGETS + target_index].revents;
}

void drain_wait_free(struct drain_wait *wait)
{
    vector_free(&wait->polled);
}
