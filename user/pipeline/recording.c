#include "pipeline/recording.h"

#include <errno.h>
#include <linux/capability.h>
#include <malloc.h>
#include <poll.h>

#include "base/clock.h"
#include "base/log.h"
#include "capture/kernel.h"
#include "pipeline/admission.h"
#include "pipeline/allocations.h"
#include "pipeline/renewal.h"
#include "pipeline/survey.h"
#include "target/cgroup.h"

enum {
    /* When a process exits, the samples that are still waiting cannot be read about. So a process that has
     * just been taken in is drained often, and the share of such samples stays small. */
    SHORTEST_DRAIN_PERIOD_MS = 1,
    LONGEST_DRAIN_PERIOD_MS = 500,
    AGE_PER_DRAIN_PERIOD = 100,

    /* Surveys visit every task of the host. While a storm calls for them, they take this share of the time.
     */
    SURVEY_SHARE = 100,
    SHORTEST_SURVEY_PERIOD_MS = 100,
    /* An absence is sure to be surveyed after this many periods: one to grow old enough, one to be visited,
       and slack. */
    PERIODS_PER_LONG_ABSENCE = 3,

    WATCHPOINT_SWEEP_SECONDS = 10,
};

struct recording {
    struct profile *profile;
    struct recording_options options;
    struct capture_options capturing;
    struct capture *capture;
    struct sampler sampler;
    struct ledger ledger;
    struct roster roster;
    struct renewal renewal;
    VECTOR(struct pollfd) polled;
    uint64_t tidied_at, swept_at;
    uint64_t lost, shed; /* as far as they are in a profile */

    struct assembly surveyed_pieces;
    uint64_t survey_period, surveyed_at;
    uint64_t unsampled_absences[2]; /* as counted at the last survey and at the one before */
};

static struct subject *prepare_subject(struct recording *recording, const struct sample *sample)
{
    struct subject *subject = roster_find(&recording->roster, (pid_t)sample->pid);

    if (subject) {
        subject_prepare(subject, sample);
        roster_send_config(&recording->roster, subject);
    } else {
        recording->profile->facts.quality.lost++;
    }
    return subject;
}

static void take_sample(void *context, const struct sample *sample, const struct assembly *pieces)
{
    struct recording *recording = context;
    struct subject *subject = prepare_subject(recording, sample);
    struct sighting sighting;

    if (!subject)
        return;
    sampler_observe(&recording->sampler, subject, sample, pieces, sample->header.time, &sighting);
    ledger_take_sample(&recording->ledger, sample, &sighting);
}

static void take_thread_event(void *context, const struct thread_event *event)
{
    struct recording *recording = context;
    struct subject *subject = roster_find(&recording->roster, (pid_t)event->pid);

    if (event->header.type == RECORD_CANDIDATE)
        search_note_candidate(&recording->roster.search, (pid_t)event->pid);
    else if (event->header.type != RECORD_STORM)
        ledger_take_event(&recording->ledger, event);
    else if (subject)
        hooks_pause_allocations(&recording->roster.hooks, recording->capture, subject,
                                event->header.time - event->left_at);
    if (subject && event->header.type == RECORD_EXIT)
        free(map_remove(&subject->threads, event->tid));
}

static bool take_surveyed(void *context, struct sample *sample)
{
    struct recording *recording = context;
    struct subject *subject = prepare_subject(recording, sample);
    struct sighting sighting;

    if (!subject)
        return true;
    survey_complete_sample(subject, sample, &recording->surveyed_pieces);
    uint64_t owner = survey_read_locks(subject, sample);
    /* Its stack has been the same since before the survey began. */
    if (!capture_is_still_absent(recording->capture, sample))
        return true;
    sampler_observe(&recording->sampler, subject, sample, &recording->surveyed_pieces, recording->surveyed_at,
                    &sighting);
    ledger_take_sample(&recording->ledger, sample, &sighting);
    if (recording->ledger.follows_owners && sighting.class) {
        capture_add_waiter(recording->capture, sample);
        lock_owners_note_owner(&recording->ledger.owners, sample->tid, owner, sample->header.time);
    }
    return true;
}

/* A thread's sample may stand for the whole recording, so BPF must know where its state is before it takes
 * any. */
static bool take_peeked(void *context, struct sample *sample)
{
    struct recording *recording = context;

    prepare_subject(recording, sample);
    vector_for_each (subject, &recording->roster.subjects)
        if ((*subject)->jvm && !(*subject)->config.thread_slot)
            return true;
    return false;
}

static bool is_ready_for_watchpoints(const struct subject *subject)
{
    return subject->needs_watchpoints && subject->jvm && subject->jvm->has_started;
}

static bool watch_peeked(void *context, struct sample *sample)
{
    struct recording *recording = context;
    struct subject *subject = prepare_subject(recording, sample);

    if (subject && is_ready_for_watchpoints(subject))
        allocations_watch_thread(recording->capture, subject, sample);
    return true;
}

static void watch_older_threads(struct recording *recording)
{
    bool is_due = false;

    vector_for_each (subject, &recording->roster.subjects)
        is_due |= is_ready_for_watchpoints(*subject);
    if (!is_due)
        return;
    capture_peek(recording->capture, watch_peeked);
    vector_for_each (subject, &recording->roster.subjects)
        (*subject)->needs_watchpoints &= !is_ready_for_watchpoints(*subject);
}

struct recording *recording_new(struct profile *profile, const struct recording_options *options)
{
    struct recording *recording = alloc_zeroed(1, sizeof(*recording));

    /* For the draws that keep sampling out of step with the targets */
    srand48((long)clock_now());
    recording->profile = profile;
    recording->options = *options;
    recording->options.subjects.follows_locks =
        event_list_has(&options->events, EVENT_LOCK) || event_list_has(&options->events, EVENT_LOCK_OWNER);
    profile->facts.events = options->events;
    recording->sampler = (struct sampler){.selection = options->selection,
                                          .kallsyms = kallsyms_open(&profile->names),
                                          .observe = options->observe,
                                          .observer_context = options->observer_context};
    ledger_init(&recording->ledger, profile, &options->selection);
    roster_init(&recording->roster, profile, &recording->ledger, &recording->options.subjects);
    return recording;
}

void recording_free(struct recording *recording)
{
    roster_free(&recording->roster);
    capture_close(recording->capture);
    sampler_free(&recording->sampler);
    ledger_free(&recording->ledger);
    assembly_free(&recording->surveyed_pieces);
    vector_free(&recording->polled);
    free(recording);
}

static int add_subject(struct recording *recording, struct subject *subject)
{
    if (!subject)
        return -ESRCH;
    roster_add(&recording->roster, subject);
    return 0;
}

int recording_add_jvm(struct recording *recording, pid_t pid)
{
    if (roster_find(&recording->roster, pid))
        return 0;
    return add_subject(recording, admit_jvm(pid, recording->profile, &recording->roster.options));
}

int recording_add_command(struct recording *recording, pid_t pid)
{
    recording->roster.search.scope = SEARCH_DESCENDANTS;
    recording->roster.search.ancestor = pid;
    return add_subject(recording, admit_process(pid, recording->profile, &recording->roster.options));
}

int recording_add_group(struct recording *recording, const char *path)
{
    struct search *search = &recording->roster.search;

    if (!kernel_has_capability(CAP_SYS_PTRACE))
        return log_failure(
            EPERM,
            "not allowed to look into other processes for JVMs; run with sudo, or grant CAP_SYS_PTRACE");
    if (path && (search->group = cgroup_open(path)) < 0)
        return log_failure(
            ENOENT,
            "%s is no control group; give a directory under /sys/fs/cgroup, as /proc/PID/cgroup names it",
            path);
    search->scope = path ? SEARCH_CGROUP : SEARCH_ALL;
    return 0;
}

static void survey(struct recording *recording)
{
    recording->roster.has_grown = false;
    if (!recording->capturing.duties.follows_switches)
        return;
    recording->unsampled_absences[1] = recording->unsampled_absences[0];
    recording->unsampled_absences[0] = capture_unsampled_absences(recording->capture);
    recording->surveyed_at = clock_now();
    capture_survey(recording->capture, recording->survey_period, take_surveyed);
}

/* The first survey walks every thread. A second, which finds nothing new, shows what the later ones will
 * cost. */
static void survey_first(struct recording *recording)
{
    capture_peek(recording->capture, take_peeked);
    watch_older_threads(recording);
    survey(recording);
    uint64_t cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID);
    survey(recording);
    recording->survey_period = SHORTEST_SURVEY_PERIOD_MS * MILLISECOND +
                               SURVEY_SHARE * (clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_time);
}

int recording_start(struct recording *recording)
{
    struct roster *roster = &recording->roster;

    recording->capturing = (struct capture_options){
        .finds_candidates = roster->search.scope != SEARCH_NONE,
        .btf_path = recording->options.btf_path,
        .handlers = {take_sample, take_thread_event, recording},
    };
    if (hooks_plan(&roster->hooks, &recording->options.events, &recording->capturing) ||
        !(recording->capture = capture_open(&recording->capturing)) ||
        roster_start(roster, recording->capture))
        return -EIO;
    recording->sampler.wants_every_switch = recording->capturing.duties.samples_every_switch;
    recording->sampler.capture = recording->capture;
    kernel_drop_privileges(event_list_has(&recording->options.events, EVENT_ALLOC) ||
                           (roster->hooks.probes.count && roster->search.scope != SEARCH_NONE));
    survey_first(recording);
    /* The kernel's types alone took megabytes. */
    malloc_trim(0);
    ledger_start(&recording->ledger, clock_now(), PERIODS_PER_LONG_ABSENCE * recording->survey_period);
    return 0;
}

static uint64_t drain_period(const struct recording *recording, uint64_t now)
{
    uint64_t period = LONGEST_DRAIN_PERIOD_MS * MILLISECOND;

    vector_for_each (subject, &recording->roster.subjects) {
        uint64_t wanted = subject_is_urgent(*subject, now)
                              ? 0
                              : (now - (*subject)->config.admitted_at) / AGE_PER_DRAIN_PERIOD;
        period = wanted < period ? wanted : period;
        if ((*subject)->pending_hooks && (*subject)->next_hooks_at - now < period)
            period = (*subject)->next_hooks_at - now;
    }
    return period > SHORTEST_DRAIN_PERIOD_MS * MILLISECOND ? period : SHORTEST_DRAIN_PERIOD_MS * MILLISECOND;
}

enum { POLLED_INTERRUPT, POLLED_RING, POLLED_SUBJECTS };

/* The timer gets new periods more often than the ring is drained. */
static void poll_until(struct recording *recording, uint64_t deadline)
{
    for (uint64_t now = clock_now(), until = 0; until < deadline; now = clock_now()) {
        until = capture_vary_timer(recording->capture, now);
        until = until < deadline ? until : deadline;
        uint64_t timeout = until > now ? until - now : 0;
        if (ppoll(recording->polled.items, recording->polled.count,
                  &(struct timespec){(time_t)(timeout / SECOND), (long)(timeout % SECOND)}, NULL))
            return;
    }
}

static void wait_for_work(struct recording *recording, uint64_t deadline, int interrupt_fd)
{
    const struct roster *roster = &recording->roster;

    recording->polled.count = 0;
    vector_push(&recording->polled, (struct pollfd){.fd = interrupt_fd, .events = POLLIN});
    vector_push(&recording->polled,
                (struct pollfd){.fd = capture_wakeup_fd(recording->capture), .events = POLLIN});
    vector_for_each (subject, &roster->subjects)
        vector_push(&recording->polled, (struct pollfd){.fd = (*subject)->process.pidfd, .events = POLLIN});
    poll_until(recording, deadline);

    /* From here on the pid may be another process's. */
    for (size_t i = 0; i < roster->subjects.count; i++)
        if (recording->polled.items[POLLED_SUBJECTS + i].revents)
            roster->subjects.items[i]->process.memory.is_gone = true;
}

static bool has_targets(const struct roster *roster)
{
    if (roster->search.scope == SEARCH_DESCENDANTS)
        return roster_find(roster, roster->search.ancestor);
    return roster->subjects.count || roster->search.scope != SEARCH_NONE;
}

static void do_chores(struct recording *recording)
{
    uint64_t now = clock_now();

    capture_follow_hotplug(recording->capture);
    roster_attend(&recording->roster, now);
    watch_older_threads(recording);
    if (recording->roster.has_grown ||
        (now >= recording->surveyed_at + recording->survey_period &&
         capture_unsampled_absences(recording->capture) != recording->unsampled_absences[1]))
        survey(recording);
    if (now >= recording->tidied_at + SECOND) {
        ledger_tidy(&recording->ledger, now);
        recording->tidied_at = now;
    }
    if (now >= recording->swept_at + WATCHPOINT_SWEEP_SECONDS * SECOND) {
        capture_free_unused_watchpoints(recording->capture);
        recording->swept_at = now;
    }
}

enum recording_state recording_run(struct recording *recording, uint64_t deadline, int interrupt_fd)
{
    struct roster *roster = &recording->roster;

    for (uint64_t now; (now = clock_now()) < deadline;) {
        uint64_t period = drain_period(recording, now);
        wait_for_work(recording, period < deadline - now ? now + period : deadline, interrupt_fd);
        capture_drain(recording->capture);

        for (size_t i = roster->subjects.count; i--;)
            if (recording->polled.items[POLLED_SUBJECTS + i].revents)
                roster_drop(roster, roster->subjects.items[i]);
        if (!has_targets(roster))
            return RECORDING_TARGETS_GONE;
        if (recording->polled.items[POLLED_INTERRUPT].revents)
            return RECORDING_INTERRUPTED;
        do_chores(recording);
    }
    return RECORDING_RUNS;
}

size_t recording_count_jvms(const struct recording *recording)
{
    size_t count = 0;

    vector_for_each (subject, &recording->roster.subjects)
        count += (*subject)->jvm != NULL;
    return count;
}

static const char *name_kernel_function(void *capture, uint64_t address)
{
    return capture_name_kernel_function(capture, address);
}

static void complete_profile(struct recording *recording, uint64_t time)
{
    struct quality *quality = &recording->profile->facts.quality;
    uint64_t lost = capture_lost(recording->capture), shed = capture_shed(recording->capture);

    ledger_settle(&recording->ledger, time);
    kallsyms_name_frames(recording->sampler.kallsyms, name_kernel_function, recording->capture);
    quality->lost += lost - recording->lost;
    quality->shed += shed - recording->shed;
    recording->lost = lost;
    recording->shed = shed;
}

void recording_settle(struct recording *recording)
{
    uint64_t now = clock_now();

    capture_drain(recording->capture);
    complete_profile(recording, now);
}

void recording_renew(struct recording *recording)
{
    renewal_empty_profile(&recording->renewal, &recording->roster, recording->sampler.kallsyms);
}

/* The programs stay attached until the recording is freed: detaching is slow, and the files come first. */
int recording_finish(struct recording *recording)
{
    struct roster *roster = &recording->roster;
    uint64_t end = clock_now();

    ledger_set_end(&recording->ledger, end);
    vector_for_each (subject, &roster->subjects)
        capture_remove_target(recording->capture, (*subject)->process.pid);
    roster->capture = NULL;
    capture_drain(recording->capture);
    while (roster->subjects.count) {
        subject_find_jvm(roster->subjects.items[0]);
        roster_drop(roster, roster->subjects.items[0]);
    }
    complete_profile(recording, end);

    if (roster->has_seen_jvm || roster->search.scope != SEARCH_DESCENDANTS)
        return 0;
    if (*roster->problem)
        return admission_refuse_jvm(roster->search.ancestor, roster->problem);
    return log_failure(ENOENT, "the command ran no HotSpot JVM for long enough to be seen; give a command "
                               "that runs java, or the pid of a JVM");
}

int recording_require_all_events(const struct recording *recording)
{
    return recording->roster.has_seen_jvm ? hooks_require_all_set(&recording->roster.hooks) : 0;
}
