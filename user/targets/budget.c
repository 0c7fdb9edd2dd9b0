#include "targets/budget.h"

#include "base/clock.h"

enum {
    MAX_BYTES_PER_WALK = 128 << 20,
    MAX_BYTES_CACHED = 256 << 20,
    /* A real walk takes this long only when it meets a large library. Such walks get a share of the time, and
       a burst. */
    SLOW_WALK_MS = 5,
    SLOW_WALK_SHARE = 20,
    SLOW_WALK_BURST_MS = 2000,
    /* hotwalk itself may have been kept from running. Its own clock tells, but takes a system call to read,
       so that is done only for so many walks after a slow one. */
    TIMED_WALKS = 64,
};

bool budget_begin_walk(struct walk_budget *budget, struct process *process)
{
    budget->walk_began_at = clock_now();
    if (budget->spent_until > budget->walk_began_at + SLOW_WALK_SHARE * SLOW_WALK_BURST_MS * MILLISECOND)
        return false;
    process->bulk_limit = process->bulk_bytes + MAX_BYTES_PER_WALK;
    budget->cpu_time_before = budget->timed_walks ? clock_read(CLOCK_THREAD_CPUTIME_ID) : 0;
    return true;
}

void budget_end_walk(struct walk_budget *budget, struct process *process)
{
    uint64_t began_at = budget->walk_began_at;
    bool is_slow = clock_now() - began_at > SLOW_WALK_MS * MILLISECOND;

    process->bulk_limit = UINT64_MAX;
    if (is_slow && budget->timed_walks)
        budget->spent_until =
            (budget->spent_until > began_at ? budget->spent_until : began_at) +
            SLOW_WALK_SHARE * (clock_read(CLOCK_THREAD_CPUTIME_ID) - budget->cpu_time_before);
    budget->timed_walks = is_slow ? TIMED_WALKS : budget->timed_walks - (budget->timed_walks > 0);
}

bool budget_has_full_caches(const struct walk_budget *budget, const struct process *process)
{
    return process->bulk_bytes - budget->bytes_before_caches > MAX_BYTES_CACHED;
}

void budget_note_empty_caches(struct walk_budget *budget, const struct process *process)
{
    budget->bytes_before_caches = process->bulk_bytes;
}
