#include "targets/target_set.h"

#include <errno.h>
#include <linux/capability.h>

#include "base/clock.h"
#include "base/log.h"
#include "capture/kernel.h"
#include "process/cgroup.h"
#include "targets/admission.h"
#include "targets/search.h"

struct member {
    struct target *target;
    bool was_discovered;
    bool is_refused;           /* it stays in the set only so that it is not found again */
    unsigned attached_program; /* the number of the last one that had a JVM */
    struct pending_probes pending;
};

struct target_set {
    struct profile *profile;
    struct programs *programs;
    struct target_options options;
    struct target_handlers handlers;
    struct elf_cache elf_cache;
    struct search search;
    probe_list *probes;
    bool is_sampling;

    VECTOR(struct member *) members;
    struct map by_pid;
    uint64_t added_count;
    size_t ended_jvms;
    char problem[LAYOUT_PROBLEM_SIZE]; /* of the last JVM that was not understood */
};

static struct member *find_member(const struct target_set *set, pid_t pid)
{
    return map_get(&set->by_pid, (uint64_t)pid);
}

static void send_config(const struct target_set *set, const struct member *member)
{
    if (set->is_sampling && !member->is_refused)
        target_send_config(member->target, set->programs);
}

/* Returns NULL if there is no target. */
static struct member *add(struct target_set *set, struct target *target, bool was_discovered)
{
    if (!target)
        return NULL;
    struct member *member =
        alloc_copy(&(struct member){.target = target, .was_discovered = was_discovered}, sizeof(*member));

    vector_push(&set->members, member);
    map_put(&set->by_pid, (uint64_t)target_pid(target), member);
    set->added_count++;
    send_config(set, member);
    return member;
}

void target_set_remove(struct target_set *set, struct target *target)
{
    pid_t pid = target_pid(target);
    struct member *member = map_remove(&set->by_pid, (uint64_t)pid);

    set->ended_jvms += target_was_jvm(target);
    if (*target_problem(target))
        memcpy(set->problem, target_problem(target), sizeof(set->problem));
    if (set->is_sampling) {
        programs_remove_target(set->programs, pid);
        programs_remove_probes(set->programs, pid, NULL);
        programs_forget_candidate(set->programs, pid);
    }
    set->handlers.detach(set->handlers.context, target);
    for (size_t i = set->members.count; i--;)
        if (set->members.items[i] == member)
            set->members.items[i] = set->members.items[--set->members.count];
    target_close(target);
    free(member);
}

static void take_found(void *context, pid_t pid)
{
    struct target_set *set = context;
    struct member *member = find_member(set, pid);

    if (member && process_has_exited(target_process(member->target))) {
        target_set_remove(set, member->target);
        member = NULL;
    }
    /* Sampling begins before the JVM's tables are read, which takes a while. */
    if (!member)
        member = add(set, target_open(pid, set->profile, &set->options), true);
    if (member && !member->is_refused)
        target_find_jvm(member->target);
}

static void take_lost(void *set, pid_t pid)
{
    struct target *target = target_set_find(set, pid);

    /* One that has exited may still have samples waiting. */
    if (target && !process_has_exited(target_process(target)))
        target_set_remove(set, target);
}

static void listen_for(void *set, pid_t pid)
{
    programs_forget_candidate(((struct target_set *)set)->programs, pid);
}

struct target_set *target_set_new(struct profile *profile, struct programs *programs, probe_list *probes,
                                  const struct target_options *options,
                                  const struct target_handlers *handlers)
{
    struct target_set *set = alloc_zeroed(1, sizeof(*set));

    *set = (struct target_set){.profile = profile,
                               .programs = programs,
                               .probes = probes,
                               .options = *options,
                               .handlers = *handlers,
                               .search.handlers = {take_found, take_lost, listen_for, set}};
    set->options.elf_cache = &set->elf_cache;
    set->options.follows_locks = programs_settings(programs)->follows_locks;
    return set;
}

void target_set_free(struct target_set *set)
{
    while (set->members.count)
        target_set_remove(set, set->members.items[0]->target);
    vector_free(&set->members);
    map_clear(&set->by_pid, NULL);
    search_free(&set->search);
    free(set);
}

int target_set_add_jvm(struct target_set *set, pid_t pid)
{
    return find_member(set, pid) || add(set, admit_jvm(pid, set->profile, &set->options), false) ? 0 : -ESRCH;
}

int target_set_add_command(struct target_set *set, pid_t pid)
{
    programs_enable_candidates(set->programs);
    set->search.ancestor = pid;
    return add(set, admit_process(pid, set->profile, &set->options), false) ? 0 : -ESRCH;
}

int target_set_add_group(struct target_set *set, const char *path)
{
    if (!kernel_has_capability(CAP_SYS_PTRACE))
        return log_failure(
            EPERM,
            "not allowed to look into other processes for JVMs; run with sudo, or grant CAP_SYS_PTRACE");
    if (path && (set->search.group = cgroup_open(path)) < 0)
        return log_failure(
            ENOENT,
            "%s is no control group; give a directory under /sys/fs/cgroup, as /proc/PID/cgroup names it",
            path);
    programs_enable_candidates(set->programs);
    set->search.scope = path ? SEARCH_CGROUP : SEARCH_ALL;
    return 0;
}

static int attach(struct target_set *set, struct member *member, bool is_last_chance)
{
    struct target *target = member->target;

    member->attached_program = target_program_number(target);
    probes_reset(set->probes, &member->pending, set->programs, target_pid(target));
    int for_events = set->handlers.attach(set->handlers.context, target);
    int for_probes = probes_set(set->probes, &member->pending, set->programs, target, is_last_chance);
    return for_events ? for_events : for_probes;
}

int target_set_start(struct target_set *set)
{
    int error = 0;

    set->is_sampling = true;
    vector_for_each (member, &set->members) {
        send_config(set, *member);
        if (!error && target_jvm((*member)->target))
            error = attach(set, *member, true);
    }
    if (!error)
        target_set_update(set, clock_now());
    return error;
}

static bool is_hopeless(const struct member *member, uint64_t now)
{
    return member->was_discovered && *target_problem(member->target) && !target_is_young(member->target, now);
}

/* Without a timer nothing else would notice that a JVM has started. */
static void update_member(struct target_set *set, struct member *member, uint64_t now)
{
    struct target *target = member->target;

    if (target_jvm(target) ? !target_has_started_jvm(target) : target_is_young(target, now))
        target_find_jvm(target);
    send_config(set, member);

    if (!target_jvm(target)) {
        if ((member->is_refused = is_hopeless(member, now))) {
            admission_refuse_jvm(target_pid(target), target_problem(target));
            programs_remove_target(set->programs, target_pid(target));
        }
    } else if (member->attached_program != target_program_number(target)) {
        attach(set, member, false);
    } else if (member->pending.bits && now >= member->pending.next_attempt_at) {
        probes_set(set->probes, &member->pending, set->programs, target, false);
    }
}

void target_set_update(struct target_set *set, uint64_t now)
{
    search_go_on(&set->search, now);
    vector_for_each (member, &set->members)
        if (!(*member)->is_refused)
            update_member(set, *member, now);
}

uint64_t target_set_next_update(const struct target_set *set)
{
    uint64_t next = UINT64_MAX;

    vector_for_each (member, &set->members)
        if ((*member)->pending.bits && target_jvm((*member)->target) &&
            (*member)->pending.next_attempt_at < next)
            next = (*member)->pending.next_attempt_at;
    return next;
}

void target_set_note_candidate(struct target_set *set, pid_t pid)
{
    search_note_candidate(&set->search, pid);
}

void target_set_pause_probes(struct target_set *set, const struct target *target,
                             const struct bpf_program *program, uint64_t until)
{
    pid_t pid = target_pid(target);

    probes_pause(set->probes, &find_member(set, pid)->pending, set->programs, pid, program, until);
}

void target_set_stop(struct target_set *set)
{
    vector_for_each (member, &set->members)
        programs_remove_target(set->programs, target_pid((*member)->target));
    set->is_sampling = false;
}

size_t target_set_count(const struct target_set *set)
{
    return set->members.count;
}

struct target *target_set_at(const struct target_set *set, size_t index)
{
    return index < set->members.count ? set->members.items[index]->target : NULL;
}

struct target *target_set_find(const struct target_set *set, pid_t pid)
{
    const struct member *member = find_member(set, pid);
    return member ? member->target : NULL;
}

struct target *target_set_prepare(struct target_set *set, const struct sample *sample)
{
    const struct member *member = find_member(set, (pid_t)sample->pid);

    if (!member)
        return NULL;
    target_prepare(member->target, sample);
    send_config(set, member);
    return member->target;
}

uint64_t target_set_count_added(const struct target_set *set)
{
    return set->added_count;
}

size_t target_set_count_jvms_ever(const struct target_set *set)
{
    size_t count = set->ended_jvms;

    vector_for_each (member, &set->members)
        count += target_jvm((*member)->target) != NULL;
    return count;
}

bool target_set_is_alive(const struct target_set *set)
{
    if (set->search.ancestor)
        return find_member(set, set->search.ancestor);
    return set->members.count || search_is_on(&set->search);
}

bool target_set_adds_probes_later(const struct target_set *set)
{
    return set->probes->count && search_is_on(&set->search);
}

int target_set_require_jvm(const struct target_set *set)
{
    if (set->ended_jvms || !set->search.ancestor)
        return 0;
    if (*set->problem)
        return admission_refuse_jvm(set->search.ancestor, set->problem);
    return log_failure(ENOENT, "the command ran no HotSpot JVM for long enough to be seen; give a command "
                               "that runs java, or the pid of a JVM");
}

int target_set_require_all_probes(const struct target_set *set)
{
    return set->ended_jvms ? probes_require_all_set(set->probes) : 0;
}
