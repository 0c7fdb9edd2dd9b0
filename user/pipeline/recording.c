#include "pipeline/recording.h"

#include <errno.h>
#include <poll.h>

#include "base/clock.h"
#include "base/log.h"
#include "capture/capture.h"
#include "native/kallsyms.h"
#include "pipeline/admission.h"
#include "pipeline/snapshots.h"
#include "pipeline/thread_names.h"
#include "target/discover.h"

enum {
    /* When a process exits, the samples that are still waiting cannot be read about. So a young recording is
     * drained often, and the share of such samples stays small. */
    SHORTEST_DRAIN_PERIOD_MS = 1,
    LONGEST_DRAIN_PERIOD_MS = 50,
    AGE_PER_DRAIN_PERIOD = 100,

    /* Looking for a command's JVMs takes this share of the time: more until the first is found. */
    SHORTEST_SEARCH_PERIOD_MS = 10,
    EAGER_SEARCH_SHARE = 50,
    SEARCH_SHARE = 2000,
};

struct recording {
    struct profile *profile;
    struct recording_options options;
    struct capture *capture;
    struct kallsyms *kallsyms;
    VECTOR(struct subject *) subjects;
    uint64_t started_at;

    pid_t command;
    uint64_t next_search_at;
    bool has_seen_jvm;
    char problem[LAYOUT_PROBLEM_SIZE];

    frame_list frames;
    region_list chunks;
    VECTOR(struct pollfd) polled;
};

static struct subject *find_subject(const struct recording *recording, pid_t pid)
{
    vector_for_each (subject, &recording->subjects)
        if ((*subject)->process.pid == pid)
            return *subject;
    return NULL;
}

static void send_config(struct recording *recording, struct subject *subject)
{
    if (subject->has_new_config && recording->capture)
        subject->has_new_config =
            capture_set_target(recording->capture, subject->process.pid, &subject->config);
}

static enum outcome add_user_frames(struct recording *recording, struct subject *subject,
                                    const struct sample *sample, const struct assembly *pieces)
{
    struct snapshot snapshot;

    if (sample->flags & SAMPLE_EXITING)
        vector_push(&recording->frames,
                    names_plain_frame(&recording->profile->names, FRAME_MARKER, "[exiting]"));
    if (sample->flags)
        return WALK_WHOLE;

    snapshot_from_sample(&snapshot, sample, pieces, subject->jvm, &recording->chunks);
    struct walk_result result = walker_walk(&subject->walker, &snapshot, &recording->frames);
    recording->profile->facts.coarse_leaves += result.has_coarse_leaf;
    if (recording->options.observe)
        recording->options.observe(recording->options.observer_context, subject, &snapshot,
                                   &recording->frames, result.outcome);
    return result.outcome;
}

static void take_sample(void *context, const struct sample *sample, const struct assembly *pieces)
{
    struct recording *recording = context;
    struct subject *subject = find_subject(recording, (pid_t)sample->pid);

    if (!subject) {
        recording->profile->facts.lost++;
        return;
    }
    subject_prepare(subject, sample);
    send_config(recording, subject);

    recording->frames.count = 0;
    /* All but the first are return addresses. */
    for (uint32_t i = 0; i < sample->kernel_frame_count; i++)
        vector_push(&recording->frames,
                    kallsyms_frame(recording->kallsyms, sample->kernel_frames[i] - (i > 0)));
    enum outcome outcome = add_user_frames(recording, subject, sample, pieces);
    thread_id thread = subject->options.names_threads ? thread_names_find(subject, sample) : 0;
    profile_add(recording->profile, &recording->frames, thread, recording->options.interval,
                outcome == WALK_WHOLE ? NULL : outcome_name(outcome));
}

struct recording *recording_new(struct profile *profile, const struct recording_options *options)
{
    struct recording *recording = alloc_zeroed(1, sizeof(*recording));

    recording->profile = profile;
    recording->options = *options;
    recording->kallsyms = kallsyms_open(&profile->names);
    return recording;
}

static void drop_subject(struct recording *recording, size_t index)
{
    struct subject *subject = recording->subjects.items[index];

    recording->has_seen_jvm |= subject->jvm != NULL;
    if (*subject->problem)
        memcpy(recording->problem, subject->problem, sizeof(recording->problem));
    if (recording->capture)
        capture_remove_target(recording->capture, subject->process.pid);
    subject_close(subject);
    recording->subjects.items[index] = recording->subjects.items[--recording->subjects.count];
}

void recording_free(struct recording *recording)
{
    while (recording->subjects.count)
        drop_subject(recording, 0);
    capture_close(recording->capture);
    kallsyms_close(recording->kallsyms);
    vector_free(&recording->subjects);
    vector_free(&recording->frames);
    vector_free(&recording->chunks);
    vector_free(&recording->polled);
    free(recording);
}

static int add_subject(struct recording *recording, struct subject *subject)
{
    if (!subject)
        return -ESRCH;
    vector_push(&recording->subjects, subject);
    send_config(recording, subject);
    return 0;
}

int recording_add_jvm(struct recording *recording, pid_t pid)
{
    if (find_subject(recording, pid))
        return 0;
    return add_subject(recording, admit_jvm(pid, recording->profile, &recording->options.subjects));
}

int recording_add_command(struct recording *recording, pid_t pid)
{
    recording->command = pid;
    return add_subject(recording, admit_process(pid, recording->profile, &recording->options.subjects));
}

int recording_start(struct recording *recording)
{
    recording->capture = capture_open(&(struct capture_options){
        recording->options.interval, recording->options.btf_path, take_sample, recording});
    if (!recording->capture)
        return -EIO;
    recording->started_at = clock_now();
    recording->profile->facts.started_at = clock_read(CLOCK_REALTIME);
    recording->profile->facts.interval = recording->options.interval;
    vector_for_each (subject, &recording->subjects)
        send_config(recording, *subject);
    return 0;
}

static void adopt_descendants(struct recording *recording)
{
    uint64_t cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID);
    pid_list descendants = {0};

    discover_descendants(recording->command, &descendants);
    vector_for_each (pid, &descendants) {
        struct subject *subject = find_subject(recording, *pid) || !discover_is_own_jvm(*pid)
                                      ? NULL
                                      : subject_open(*pid, recording->profile, &recording->options.subjects);
        if (subject)
            subject_find_jvm(subject);
        add_subject(recording, subject);
    }
    vector_free(&descendants);

    vector_for_each (subject, &recording->subjects)
        recording->has_seen_jvm |= (*subject)->jvm != NULL;
    uint64_t period = (clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_time) *
                      (recording->has_seen_jvm ? SEARCH_SHARE : EAGER_SEARCH_SHARE);
    period = period < SECOND ? period : SECOND;
    recording->next_search_at = clock_now() + SHORTEST_SEARCH_PERIOD_MS * MILLISECOND + period;
}

static uint64_t drain_period(const struct recording *recording, uint64_t now)
{
    uint64_t period = (now - recording->started_at) / AGE_PER_DRAIN_PERIOD;

    vector_for_each (subject, &recording->subjects)
        if (subject_is_urgent(*subject, now))
            period = 0;
    if (period > LONGEST_DRAIN_PERIOD_MS * MILLISECOND)
        return LONGEST_DRAIN_PERIOD_MS * MILLISECOND;
    return period > SHORTEST_DRAIN_PERIOD_MS * MILLISECOND ? period : SHORTEST_DRAIN_PERIOD_MS * MILLISECOND;
}

enum { POLLED_INTERRUPT, POLLED_RING, POLLED_SUBJECTS };

static void wait_for_work(struct recording *recording, uint64_t timeout, int interrupt_fd)
{
    recording->polled.count = 0;
    vector_push(&recording->polled, (struct pollfd){.fd = interrupt_fd, .events = POLLIN});
    vector_push(&recording->polled,
                (struct pollfd){.fd = capture_wakeup_fd(recording->capture), .events = POLLIN});
    vector_for_each (subject, &recording->subjects)
        vector_push(&recording->polled, (struct pollfd){.fd = (*subject)->process.pidfd, .events = POLLIN});
    ppoll(recording->polled.items, recording->polled.count,
          &(struct timespec){(time_t)(timeout / SECOND), (long)(timeout % SECOND)}, NULL);

    /* From here on the pid may be another process's. */
    for (size_t i = 0; i < recording->subjects.count; i++)
        if (recording->polled.items[POLLED_SUBJECTS + i].revents)
            recording->subjects.items[i]->process.memory.is_gone = true;
}

enum recording_state recording_run(struct recording *recording, uint64_t deadline, int interrupt_fd)
{
    for (uint64_t now; (now = clock_now()) < deadline;) {
        uint64_t period = drain_period(recording, now);
        wait_for_work(recording, period < deadline - now ? period : deadline - now, interrupt_fd);
        capture_drain(recording->capture);

        for (size_t i = recording->subjects.count; i--;)
            if (recording->polled.items[POLLED_SUBJECTS + i].revents)
                drop_subject(recording, i);
        if (recording->command ? !find_subject(recording, recording->command) : !recording->subjects.count)
            return RECORDING_TARGETS_GONE;
        if (recording->polled.items[POLLED_INTERRUPT].revents)
            return RECORDING_INTERRUPTED;
        if (recording->command && now >= recording->next_search_at)
            adopt_descendants(recording);
    }
    return RECORDING_RUNS;
}

int recording_finish(struct recording *recording)
{
    struct profile_facts *facts = &recording->profile->facts;

    capture_stop(recording->capture);
    facts->duration = clock_now() - recording->started_at;
    capture_drain(recording->capture);
    kallsyms_name_frames(recording->kallsyms);
    facts->lost += capture_lost(recording->capture);
    while (recording->subjects.count) {
        subject_find_jvm(recording->subjects.items[0]);
        drop_subject(recording, 0);
    }
    if (recording->has_seen_jvm)
        return 0;
    if (*recording->problem)
        return admission_refuse_jvm(recording->command, recording->problem);
    return log_failure(ENOENT,
                       "the command ran no HotSpot JVM for long enough to be seen; give a command that runs "
                       "java, or the pid of a JVM");
}
