#include "pipeline/budget.h"

#include "base/clock.h"

enum {
    MAX_BYTES_PER_WALK = 128 << 20,
    MAX_BYTES_CACHED = 256 << 20,
    /* A real walk takes this long only when it meets a large library. Such walks get a share of the time, and
       a burst. */
    SLOW_WALK_MS = 5,
    SLOW_WALK_SHARE = 20,
    SLOW_WALK_BURST_MS = 2000,
};

/* hotwalk itself may have been kept from running. Its own clock tells, but takes a system call to read, so
 * that is done only for the walks that follow a slow one. */
static struct walk_result walk_timed(struct subject *subject, const struct snapshot *snapshot,
                                     frame_list *frames, uint64_t now)
{
    enum { TIMED_WALKS = 64 };
    uint64_t cpu_time = subject->timed_walks ? clock_read(CLOCK_THREAD_CPUTIME_ID) : 0;
    struct walk_result result = walker_walk(&subject->walker, snapshot, frames);
    bool is_slow = clock_now() - now > SLOW_WALK_MS * MILLISECOND;

    if (is_slow && subject->timed_walks)
        subject->walks_paid_at = (subject->walks_paid_at > now ? subject->walks_paid_at : now) +
                                 SLOW_WALK_SHARE * (clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_time);
    subject->timed_walks = is_slow ? TIMED_WALKS : subject->timed_walks - (subject->timed_walks > 0);
    return result;
}

struct walk_result budget_walk(struct subject *subject, const struct snapshot *snapshot, frame_list *frames)
{
    struct process *process = &subject->process;
    uint64_t now = clock_now();

    if (subject->walks_paid_at > now + SLOW_WALK_SHARE * SLOW_WALK_BURST_MS * MILLISECOND) {
        vector_push(frames,
                    names_plain_frame(&subject->profile->names, FRAME_MARKER, "[broken: too costly]"));
        return (struct walk_result){WALK_TOO_COSTLY, false};
    }
    if (process->bulk_bytes - subject->bulk_bytes_forgotten > MAX_BYTES_CACHED)
        subject_forget_code(subject);

    process->bulk_limit = process->bulk_bytes + MAX_BYTES_PER_WALK;
    struct walk_result result = walk_timed(subject, snapshot, frames, now);
    process->bulk_limit = UINT64_MAX;
    return result;
}
