#include "targets/search.h"

#include <unistd.h>

#include "base/clock.h"
#include "process/cgroup.h"

/* Reading a process's mappings is not free, and some start threads all the time. */
enum { SECOND_LOOK_AFTER_MS = 1000, GROUP_SWEEP_PERIOD_MS = 2000 };

struct candidate {
    pid_t pid;
    uint64_t second_look_at; /* 0 before the first */
};

static int compare_pids(const void *a, const void *b)
{
    return *(const pid_t *)a - *(const pid_t *)b;
}

static bool has_pid(const pid_list *sorted, pid_t pid)
{
    return sorted->count && bsearch(&pid, sorted->items, sorted->count, sizeof(pid), compare_pids);
}

static bool is_wanted(const struct search *search, pid_t pid)
{
    return search->scope == SEARCH_ALL || has_pid(&search->members, pid) ||
           (search->ancestor && discover_descends_from(pid, search->ancestor));
}

static void look_at(const struct search *search, pid_t pid)
{
    if (is_wanted(search, pid) && discover_is_own_jvm(pid))
        search->handlers.find(search->handlers.context, pid);
}

/* A process can be moved into a group, or out of it, at any time. */
static void sweep(struct search *search, uint64_t now)
{
    pid_list before = search->members;

    search->members = (pid_list){0};
    if (search->scope == SEARCH_CGROUP)
        cgroup_list(search->group, &search->members);
    else
        discover_processes(&search->members);
    vector_sort(&search->members, compare_pids);
    vector_for_each (pid, &before)
        if (!is_wanted(search, *pid))
            search->handlers.lose(search->handlers.context, *pid);
    vector_for_each (pid, &search->members)
        if (!has_pid(&before, *pid))
            look_at(search, *pid);
    vector_free(&before);
    search->swept_at = now;
}

void search_note_candidate(struct search *search, pid_t pid)
{
    vector_push(&search->candidates, (struct candidate){pid, 0});
}

static bool has_new_candidate(const struct search *search)
{
    vector_for_each (candidate, &search->candidates)
        if (!candidate->second_look_at && !has_pid(&search->members, candidate->pid) &&
            discover_is_own_jvm(candidate->pid))
            return true;
    return false;
}

static bool is_sweep_due(const struct search *search, uint64_t now)
{
    if (search->scope == SEARCH_CGROUP)
        return now >= search->swept_at + GROUP_SWEEP_PERIOD_MS * MILLISECOND || has_new_candidate(search);
    return search->scope == SEARCH_ALL && !search->swept_at;
}

void search_go_on(struct search *search, uint64_t now)
{
    if (is_sweep_due(search, now))
        sweep(search, now);

    for (size_t i = search->candidates.count; i--;) {
        struct candidate candidate = search->candidates.items[i];
        if (candidate.second_look_at > now)
            continue;
        if (candidate.second_look_at) {
            search->handlers.listen(search->handlers.context, candidate.pid);
            search->candidates.items[i] = search->candidates.items[--search->candidates.count];
        } else {
            search->candidates.items[i].second_look_at = now + SECOND_LOOK_AFTER_MS * MILLISECOND;
        }
        look_at(search, candidate.pid);
    }
}

void search_free(struct search *search)
{
    if (search->scope == SEARCH_CGROUP)
        close(search->group);
    vector_free(&search->candidates);
    vector_free(&search->members);
}
