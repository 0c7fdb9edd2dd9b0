#include "pipeline/recording.h"

#include <errno.h>
#include <poll.h>

#include "base/clock.h"
#include "base/log.h"
#include "capture/capture.h"
#include "capture/kernel.h"
#include "pipeline/admission.h"
#include "pipeline/descendants.h"
#include "pipeline/survey.h"

enum {
    /* When a process exits, the samples that are still waiting cannot be read about. So a young recording is
     * drained often, and the share of such samples stays small. */
    SHORTEST_DRAIN_PERIOD_MS = 1,
    LONGEST_DRAIN_PERIOD_MS = 50,
    AGE_PER_DRAIN_PERIOD = 100,

    /* Surveys visit every task of the host. While a storm calls for them, they take this share of the time.
     */
    SURVEY_SHARE = 100,
    SHORTEST_SURVEY_PERIOD_MS = 100,
    /* An absence is sure to be surveyed after this many periods: one to grow old enough, one to be visited,
       and slack. */
    PERIODS_PER_LONG_ABSENCE = 3,
};

struct recording {
    struct profile *profile;
    struct recording_options options;
    struct capture *capture;
    struct sampler sampler;
    struct timeline timeline;
    VECTOR(struct subject *) subjects;
    VECTOR(struct pollfd) polled;

    struct assembly surveyed_pieces;
    uint64_t survey_period, surveyed_at;
    uint64_t unsampled_absences[2]; /* as counted at the last survey and at the one before */

    pid_t command;
    struct descendant_search search;
    bool has_seen_jvm;
    char problem[LAYOUT_PROBLEM_SIZE];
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

static struct subject *prepare_subject(struct recording *recording, const struct sample *sample)
{
    struct subject *subject = find_subject(recording, (pid_t)sample->pid);

    if (subject) {
        subject_prepare(subject, sample);
        send_config(recording, subject);
    } else {
        recording->profile->facts.lost++;
    }
    return subject;
}

static void observe(struct recording *recording, struct subject *subject, const struct sample *sample,
                    const struct assembly *pieces, uint64_t copied_at)
{
    struct observation observation;
    bool is_selected = sampler_observe(&recording->sampler, subject, sample, pieces, copied_at, &observation);

    timeline_take_sample(&recording->timeline, sample, is_selected ? &observation : NULL);
}

static void take_sample(void *context, const struct sample *sample, const struct assembly *pieces)
{
    struct subject *subject = prepare_subject(context, sample);

    if (subject)
        observe(context, subject, sample, pieces, sample->header.time);
}

static void take_thread_event(void *context, const struct thread_event *event)
{
    struct recording *recording = context;
    struct subject *subject =
        event->header.type == RECORD_EXIT ? find_subject(recording, (pid_t)event->pid) : NULL;

    timeline_take_event(&recording->timeline, event);
    if (subject)
        free(map_remove(&subject->threads, event->tid));
}

static bool take_surveyed(void *context, struct sample *sample)
{
    struct recording *recording = context;
    struct subject *subject = prepare_subject(recording, sample);

    if (!subject)
        return true;
    survey_complete_sample(subject, sample, &recording->surveyed_pieces);
    /* Its stack has been the same since before the survey began. */
    if (capture_is_still_absent(recording->capture, sample))
        observe(recording, subject, sample, &recording->surveyed_pieces, recording->surveyed_at);
    return true;
}

/* A thread's sample may stand for the whole recording, so BPF must know where its state is before it takes
 * any. */
static bool take_peeked(void *context, struct sample *sample)
{
    struct recording *recording = context;

    prepare_subject(recording, sample);
    vector_for_each (subject, &recording->subjects)
        if (!(*subject)->thread_slot)
            return true;
    return false;
}

struct recording *recording_new(struct profile *profile, const struct recording_options *options)
{
    struct recording *recording = alloc_zeroed(1, sizeof(*recording));

    recording->profile = profile;
    recording->options = *options;
    recording->sampler = (struct sampler){.selection = options->selection,
                                          .kallsyms = kallsyms_open(&profile->names),
                                          .observe = options->observe,
                                          .observer_context = options->observer_context};
    recording->timeline = (struct timeline){.profile = profile,
                                            .selection = options->selection,
                                            .interval = options->interval,
                                            .event = options->event};
    timeline_init(&recording->timeline);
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
    timeline_forget_process(&recording->timeline, (uint32_t)subject->process.pid, clock_now());
    subject_close(subject);
    recording->subjects.items[index] = recording->subjects.items[--recording->subjects.count];
}

void recording_free(struct recording *recording)
{
    while (recording->subjects.count)
        drop_subject(recording, 0);
    capture_close(recording->capture);
    sampler_free(&recording->sampler);
    timeline_free(&recording->timeline);
    assembly_free(&recording->surveyed_pieces);
    vector_free(&recording->subjects);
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

static void survey(struct recording *recording)
{
    if (!event_follows_switches(recording->options.event))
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
    if (event_follows_switches(recording->options.event))
        capture_peek(recording->capture, take_peeked);
    survey(recording);
    uint64_t cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID);
    survey(recording);
    recording->survey_period = SHORTEST_SURVEY_PERIOD_MS * MILLISECOND +
                               SURVEY_SHARE * (clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_time);
    recording->timeline.long_absence = PERIODS_PER_LONG_ABSENCE * recording->survey_period;
}

int recording_start(struct recording *recording)
{
    const struct recording_options *options = &recording->options;
    struct profile_facts *facts = &recording->profile->facts;

    recording->capture = capture_open(&(struct capture_options){
        .interval = options->event == EVENT_OFF_CPU ? 0 : options->interval,
        .follows_switches = event_follows_switches(options->event),
        .btf_path = options->btf_path,
        .handlers = {take_sample, take_thread_event, recording},
    });
    if (!recording->capture)
        return -EIO;
    vector_for_each (subject, &recording->subjects)
        send_config(recording, *subject);
    kernel_drop_privileges();
    survey_first(recording);

    timeline_start(&recording->timeline, clock_now());
    facts->started_at = clock_read(CLOCK_REALTIME);
    facts->event = options->event;
    facts->interval = options->interval;
    return 0;
}

static bool is_subject(void *recording, pid_t pid)
{
    return find_subject(recording, pid);
}

static void adopt_descendants(struct recording *recording)
{
    pid_list found = {0};

    vector_for_each (subject, &recording->subjects)
        recording->has_seen_jvm |= (*subject)->jvm != NULL;
    descendants_search(&recording->search, recording->command, recording->has_seen_jvm, is_subject, recording,
                       &found);
    vector_for_each (pid, &found) {
        struct subject *subject = subject_open(*pid, recording->profile, &recording->options.subjects);
        if (subject)
            subject_find_jvm(subject);
        add_subject(recording, subject);
    }
    if (found.count)
        survey(recording);
    vector_free(&found);
}

static uint64_t drain_period(const struct recording *recording, uint64_t now)
{
    uint64_t period = (now - recording->timeline.started_at) / AGE_PER_DRAIN_PERIOD;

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
        if (recording->command)
            adopt_descendants(recording);
        if (clock_now() >= recording->surveyed_at + recording->survey_period &&
            capture_unsampled_absences(recording->capture) != recording->unsampled_absences[1])
            survey(recording);
    }
    return RECORDING_RUNS;
}

int recording_finish(struct recording *recording)
{
    struct profile_facts *facts = &recording->profile->facts;
    uint64_t end = clock_now();

    timeline_set_end(&recording->timeline, end);
    capture_stop(recording->capture);
    facts->duration = end - recording->timeline.started_at;
    capture_drain(recording->capture);
    kallsyms_name_frames(recording->sampler.kallsyms);
    facts->lost += capture_lost(recording->capture);
    while (recording->subjects.count) {
        subject_find_jvm(recording->subjects.items[0]);
        drop_subject(recording, 0);
    }
    if (recording->has_seen_jvm)
        return 0;
    if (*recording->problem)
        return admission_refuse_jvm(recording->command, recording->problem);
    return log_failure(ENOENT, "the command ran no HotSpot JVM for long enough to be seen; give a command "
                               "that runs java, or the pid of a JVM");
}
