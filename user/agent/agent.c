#include "agent/agent.h"

#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/descriptors.h"
#include "base/log.h"
#include "output/quality_text.h"

enum { MAX_PARCELS = 8, PERIODS_UNTIL_UNHEALTHY = 3, GRACE_SECONDS = 10 };

/* What the sampling thread hands over. */
struct parcel {
    struct profile *profile;
    size_t jvms, frames;
};

struct agent {
    const struct agent_options *options;
    int cut_fd, parcel_fd;

    pthread_mutex_t lock; /* for these three */
    VECTOR(struct parcel) parcels;
    uint64_t skipped;
    bool has_ended;

    /* The worker's own */
    struct event_base *base;
    struct event *arrival;
    struct view_options view;
    struct metrics metrics;
    struct archive archive;
    struct pusher pusher;
    struct server server;
};

bool agent_needs_threads(const struct agent_options *options)
{
    return options->view.by_thread || options->serve.token_path ||
           (options->archive.directory && options->archive.format->has_threads);
}

static void note_health(struct agent *agent)
{
    agent->metrics.healthy_until =
        clock_now() + PERIODS_UNTIL_UNHEALTHY * agent->options->period + GRACE_SECONDS * SECOND;
}

static void deliver(struct agent *agent, const struct parcel *parcel)
{
    const struct agent_options *options = agent->options;
    struct view view;

    note_health(agent);
    agent->metrics.facts.events = parcel->profile->facts.events;
    facts_merge_quality(&agent->metrics.facts, &parcel->profile->facts, ALL_EVENTS);
    agent->metrics.jvms = parcel->jvms;
    agent->metrics.known_frames = parcel->frames;
    view_open(&view, parcel->profile, &agent->view);
    if (options->archive.directory && parcel->profile->values.count) {
        *(archive_write(&agent->archive, &view) ? &agent->metrics.failed_files : &agent->metrics.files) += 1;
        agent->view.chunk++;
    }
    if (options->serve.address)
        server_add(&agent->server, &view);
    view_close(&view);
    if (options->push.url)
        pusher_add(&agent->pusher, parcel->profile, &options->view, &options->service);
}

static void take_parcels(evutil_socket_t fd, short events, void *context)
{
    struct agent *agent = context;
    eventfd_t count;

    (void)events;
    eventfd_read(fd, &count);
    pthread_mutex_lock(&agent->lock);
    __typeof__(agent->parcels) parcels = agent->parcels;
    bool has_ended = agent->has_ended;
    memset(&agent->parcels, 0, sizeof(agent->parcels));
    agent->metrics.skipped_profiles = agent->skipped;
    pthread_mutex_unlock(&agent->lock);

    vector_for_each (parcel, &parcels) {
        deliver(agent, parcel);
        profile_free(parcel->profile);
        free(parcel->profile);
    }
    vector_free(&parcels);
    if (has_ended && agent->options->push.url)
        pusher_flush(&agent->pusher);
    else if (has_ended)
        event_base_loopexit(agent->base, NULL);
}

static void *work(void *agent)
{
    /* Only sampling is urgent. */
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
    agent->arrival = event_new(agent->base, agent->parcel_fd, EV_READ | EV_PERSIST, take_parcels, agent);
    event_add(agent->arrival, NULL);
    agent->server = (struct server){.options = &options->serve,
                                    .metrics = &agent->metrics,
                                    .view = options->view,
                                    .cut_fd = agent->cut_fd,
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

/* The copy has only the names that it uses, and shares nothing with the recording. */
static void hand_over(struct agent *agent, const struct profile *profile, size_t jvms, bool is_last)
{
    struct profile *copy = alloc_zeroed(1, sizeof(*copy));

    copy->keeps_moments = profile->keeps_moments;
    profile_merge(copy, profile);
    pthread_mutex_lock(&agent->lock);
    bool is_taken = is_last || agent->parcels.count < MAX_PARCELS;
    if (is_taken)
        vector_push(&agent->parcels, (struct parcel){copy, jvms, pool_last_id(&profile->names.frames)});
    agent->skipped += !is_taken;
    agent->has_ended = is_last;
    pthread_mutex_unlock(&agent->lock);
    eventfd_write(agent->parcel_fd, 1);
    if (!is_taken) {
        profile_free(copy);
        free(copy);
    }
}

static void sample(struct agent *agent, struct recording *recording, struct profile *profile, uint64_t end,
                   int signal_fd)
{
    int interrupt_fd = descriptors_join(signal_fd, agent->cut_fd);
    eventfd_t count;

    for (;;) {
        uint64_t next = clock_now() + agent->options->period;
        if (recording_run(recording, next < end ? next : end, interrupt_fd) == RECORDING_TARGETS_GONE ||
            descriptor_is_readable(signal_fd) || clock_now() >= end)
            break;
        eventfd_read(agent->cut_fd, &count);
        recording_settle(recording);
        hand_over(agent, profile, recording_count_jvms(recording), false);
        recording_renew(recording);
    }
    close(interrupt_fd);
}

int agent_run(struct agent *agent, struct recording *recording, struct profile *profile, uint64_t end,
              int signal_fd)
{
    pthread_t worker;

    agent->metrics.jvms = recording_count_jvms(recording);
    /* It starts after the privileges have been dropped, and so never has them. */
    int error = pthread_create(&worker, NULL, work, agent);
    if (error)
        return log_failure(error, "cannot start a thread: %s; raise the limit on tasks", strerror(error));
    sample(agent, recording, profile, end, signal_fd);
    error = recording_finish(recording);
    hand_over(agent, profile, 0, true);
    pthread_join(worker, NULL);

    quality_log(&agent->metrics.facts, agent->options->runs_command);
    return error;
}

void agent_close(struct agent *agent)
{
    if (!agent)
        return;
    server_close(&agent->server);
    pusher_close(&agent->pusher);
    archive_close(&agent->archive);
    event_free(agent->arrival);
    event_base_free(agent->base);
    close(agent->cut_fd);
    close(agent->parcel_fd);
    free(agent);
}
