#include "agent/agent.h"

#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/descriptors.h"
#include "base/log.h"
#include "output/quality_text.h"

enum { MAX_QUEUED_PERIODS = 8, PERIODS_UNTIL_UNHEALTHY = 3, GRACE_SECONDS = 10 };

/* One period's results, which the sampling thread queues for the worker. */
struct finished_period {
    struct profile *profile;
    size_t jvms, frames;
    bool has_had_several_jvms;
};

struct agent {
    const struct agent_options *options;
    int end_period_fd, queue_fd;

    pthread_mutex_t lock; /* guards the next three members */
    VECTOR(struct finished_period) queue;
    uint64_t skipped;
    bool has_ended;

    /* Only the worker thread uses these. */
    struct event_base *base;
    struct event *queue_event;
    struct view_options view;
    struct metrics metrics;
    struct archive archive;
    struct pusher pusher;
    struct server server;
};

bool agent_needs_threads(const struct agent_options *options)
{
    return view_needs_threads(&options->view) || options->serve.token_path ||
           (options->archive.directory && options->archive.format->has_threads);
}

static void note_health(struct agent *agent)
{
    agent->metrics.healthy_until =
        clock_now() + PERIODS_UNTIL_UNHEALTHY * agent->options->period + GRACE_SECONDS * SECOND;
}

static void export_period(struct agent *agent, const struct finished_period *finished)
{
    const struct agent_options *options = agent->options;
    struct view view;

    note_health(agent);
    agent->metrics.facts.events = finished->profile->facts.events;
    facts_merge_quality(&agent->metrics.facts, &finished->profile->facts, ALL_EVENTS);
    agent->metrics.jvms = finished->jvms;
    agent->metrics.known_frames = finished->frames;
    agent->view.by_label[LABEL_PROCESS] |= finished->has_had_several_jvms;
    view_open(&view, finished->profile, &agent->view);
    if (options->archive.directory && finished->profile->values.count) {
        *(archive_write(&agent->archive, &view) ? &agent->metrics.failed_files : &agent->metrics.files) += 1;
        agent->view.chunk++;
    }
    if (options->serve.address)
        server_add(&agent->server, &view);
    view_close(&view);
    if (options->push.url)
        pusher_add(&agent->pusher, finished->profile, &options->view, &options->service);
}

static void drain_queue(evutil_socket_t fd, short events, void *context)
{
    struct agent *agent = context;
    eventfd_t count;

    (void)events;
    eventfd_read(fd, &count);
    pthread_mutex_lock(&agent->lock);
    __typeof__(agent->queue) queue = agent->queue;
    bool has_ended = agent->has_ended;
    memset(&agent->queue, 0, sizeof(agent->queue));
    agent->metrics.skipped_profiles = agent->skipped;
    pthread_mutex_unlock(&agent->lock);

    vector_for_each (finished, &queue) {
        export_period(agent, finished);
        profile_free(finished->profile);
        free(finished->profile);
    }
    vector_free(&queue);
    if (has_ended && agent->options->push.url)
        pusher_flush(&agent->pusher);
    else if (has_ended)
        event_base_loopexit(agent->base, NULL);
}

static void *run_worker(void *agent)
{
    /* The worker inherits the sampling thread's raised priority, and does not need it. */
    if (getpriority(PRIO_PROCESS, 0) < 0)
        setpriority(PRIO_PROCESS, 0, 0);
    event_base_dispatch(((struct agent *)agent)->base);
    return NULL;
}

static void ignore_library_message(int severity, const char *message)
{
    (void)severity, (void)message;
}

struct agent *agent_open(const struct agent_options *options)
{
    struct agent *agent = alloc_zeroed(1, sizeof(*agent));

    event_set_log_callback(ignore_library_message);
    *agent = (struct agent){options,
                            eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                            eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                            PTHREAD_MUTEX_INITIALIZER,
                            .base = event_base_new(),
                            .view = options->view};
    if (!agent->base)
        abort();
    agent->queue_event = event_new(agent->base, agent->queue_fd, EV_READ | EV_PERSIST, drain_queue, agent);
    event_add(agent->queue_event, NULL);
    agent->server = (struct server){.options = &options->serve,
                                    .metrics = &agent->metrics,
                                    .view = options->view,
                                    .end_period_fd = agent->end_period_fd,
                                    .base = agent->base};
    note_health(agent);

    if ((options->archive.directory && archive_open(&agent->archive, &options->archive)) ||
        (options->push.url && pusher_open(&agent->pusher, agent->base, &options->push, &agent->metrics)) ||
        (options->serve.address && server_open(&agent->server))) {
        agent_close(agent);
        return NULL;
    }
    return agent;
}

/* Queues a copy of the profile for the worker. The copy has only the names that it uses, and shares nothing
 * with the recording. */
static void hand_over(struct agent *agent, const struct profile *profile, const struct recording *recording,
                      bool is_last)
{
    struct profile *copy = alloc_zeroed(1, sizeof(*copy));

    copy->keeps_moments = profile->keeps_moments;
    profile_merge(copy, profile);
    pthread_mutex_lock(&agent->lock);
    bool is_queued = is_last || agent->queue.count < MAX_QUEUED_PERIODS;
    if (is_queued)
        vector_push(&agent->queue, (struct finished_period){copy, recording_count_jvms(recording),
                                                            pool_last_id(&profile->names.frames),
                                                            recording_has_had_several_jvms(recording)});
    agent->skipped += !is_queued;
    agent->has_ended = is_last;
    pthread_mutex_unlock(&agent->lock);
    eventfd_write(agent->queue_fd, 1);
    if (!is_queued) {
        profile_free(copy);
        free(copy);
    }
}

static void sample(struct agent *agent, struct recording *recording, struct profile *profile, uint64_t end,
                   int signal_fd)
{
    int interrupt_fd = descriptors_join(signal_fd, agent->end_period_fd);
    eventfd_t count;

    for (;;) {
        uint64_t next = clock_now() + agent->options->period;
        if (recording_run(recording, next < end ? next : end, interrupt_fd) == RECORDING_TARGETS_GONE ||
            descriptor_is_readable(signal_fd) || clock_now() >= end)
            break;
        eventfd_read(agent->end_period_fd, &count);
        recording_flush(recording);
        hand_over(agent, profile, recording, false);
        recording_rotate(recording);
    }
    close(interrupt_fd);
}

int agent_run(struct agent *agent, struct recording *recording, struct profile *profile, uint64_t end,
              int signal_fd)
{
    pthread_t worker;

    agent->metrics.jvms = recording_count_jvms(recording);
    /* The worker starts after the privileges have been dropped, and so never has them. */
    int error = pthread_create(&worker, NULL, run_worker, agent);
    if (error)
        return log_failure(error, "cannot start a thread: %s; raise the limit on tasks", strerror(error));
    sample(agent, recording, profile, end, signal_fd);
    error = recording_finish(recording);
    hand_over(agent, profile, recording, true);
    pthread_join(worker, NULL);

    quality_log(&agent->metrics.facts, agent->options->sets_leaf_flags);
    return error;
}

void agent_close(struct agent *agent)
{
    if (!agent)
        return;
    server_close(&agent->server);
    pusher_close(&agent->pusher);
    archive_close(&agent->archive);
    event_free(agent->queue_event);
    event_base_free(agent->base);
    close(agent->end_period_fd);
    close(agent->queue_fd);
    free(agent);
}
