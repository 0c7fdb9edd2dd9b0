#include "pipeline/descendants.h"

#include "base/clock.h"

/* The search takes this share of the time: more until the first JVM is found. */
enum { EAGER_SHARE = 50, SHARE = 2000, SHORTEST_PERIOD_MS = 10 };

void descendants_search(struct descendant_search *search, pid_t ancestor, bool has_found_any,
                        bool (*is_known)(void *context, pid_t pid), void *context, pid_list *found)
{
    pid_list descendants = {0};

    if (clock_now() < search->next_at)
        return;
    uint64_t cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID);
    discover_descendants(ancestor, &descendants);
    vector_for_each (pid, &descendants)
        if (!is_known(context, *pid) && discover_is_own_jvm(*pid))
            vector_push(found, *pid);
    vector_free(&descendants);

    uint64_t period =
        (clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_time) * (has_found_any ? SHARE : EAGER_SHARE);
    search->next_at = clock_now() + SHORTEST_PERIOD_MS * MILLISECOND + (period < SECOND ? period : SECOND);
}
