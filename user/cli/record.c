#include "cli/commands.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "capture/kernel.h"
#include "cli/child.h"
#include "cli/targets.h"
#include "pipeline/recording.h"

enum { PROGRESS_PERIOD_MS = 500, DRAIN_NICENESS = -10 };

struct session {
    struct record_options options;
    struct profile profile;
    struct recording *recording;
    struct child child;
    pid_list pids;
    VECTOR(struct destination) destinations;
    int signal_fd;
};

static char *expand_path(const char *pattern, pid_t pid)
{
    VECTOR(char) path = {0};

    for (const char *at = pattern; *at; at++) {
        char piece[32] = {*at};
        time_t now = time(NULL);
        if (*at == '%' && at[1] == 'p')
            snprintf(piece, sizeof(piece), "%d", pid);
        else if (*at == '%' && at[1] == 't')
            strftime(piece, sizeof(piece), "%Y%m%d-%H%M%S", localtime(&now));
        at += *at == '%' && at[1] && strchr("pt%", at[1]);
        vector_append(&path, piece, strlen(piece));
    }
    vector_push(&path, '\0');
    return path.items;
}

static int open_destination(struct session *session, const char *pattern, writer *write)
{
    struct destination destination;
    char *path = expand_path(pattern, session->pids.items[0]);
    int error = destination_open(&destination, path, write);

    vector_push(&session->destinations, destination);
    free(path);
    return error;
}

static int open_destinations(struct session *session)
{
    const struct record_options *options = &session->options;

    vector_for_each (path, &options->paths)
        if (open_destination(session, *path, options->format ? options->format : writer_by_path(*path)))
            return -1;
    return options->stats_path ? open_destination(session, options->stats_path, write_stats) : 0;
}

/* From here on a signal ends the recording in good order, and a closed pipe is an error like any other. */
static void catch_signals(struct session *session)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    session->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC);
    signal(SIGPIPE, SIG_IGN);
}

/* There is a descriptor for each CPU and each library. And on a busy host samples must not wait for a turn on
 * the CPU until the ring is full or their code is gone: a higher priority makes the same work come sooner. */
static void raise_limits(void)
{
    struct rlimit limit;

    if (getpriority(PRIO_PROCESS, 0) == 0)
        setpriority(PRIO_PROCESS, 0, DRAIN_NICENESS);
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static int start(struct session *session)
{
    const struct record_options *options = &session->options;

    if (kernel_require_privileges() || (options->command ? child_prepare(&session->child, options->command)
                                                         : targets_resolve(options, &session->pids)))
        return -1;
    if (options->command)
        vector_push(&session->pids, session->child.pid);
    if (open_destinations(session))
        return -1;
    catch_signals(session);
    raise_limits();

    char *title = targets_describe(options, &session->pids);
    session->profile.facts.title = pool_intern_text(&session->profile.names.strings, title);
    free(title);
    session->recording = recording_new(
        &session->profile, &(struct recording_options){.event = options->event,
                                                       .selection = options->selection,
                                                       .interval = options->interval,
                                                       .btf_path = options->btf_path,
                                                       .subjects = {.names_threads = options->view.by_thread,
                                                                    .is_precise = options->is_precise}});
    vector_for_each (pid, &session->pids)
        if ((options->command ? recording_add_command : recording_add_jvm)(session->recording, *pid))
            return -1;
    return recording_start(session->recording);
}

static void run(struct session *session)
{
    const struct profile_facts *facts = &session->profile.facts;
    uint64_t started_at = clock_now();
    uint64_t end = session->options.duration ? started_at + session->options.duration : UINT64_MAX;

    for (uint64_t now = started_at; now < end; now = clock_now()) {
        /* A command's own output would be garbled. */
        if (!session->options.command)
            log_progress("%" PRIu64 " s, %" PRIu64 " samples, %" PRIu64 " broken; Ctrl-C stops",
                         (now - started_at) / SECOND, facts->samples, facts->samples - facts->whole);
        uint64_t next = now + PROGRESS_PERIOD_MS * MILLISECOND;
        if (recording_run(session->recording, next < end ? next : end, session->signal_fd) != RECORDING_RUNS)
            break;
    }
}

static void report_quality(const struct profile_facts *facts)
{
    char *quality = describe_quality(facts);

    if (facts->coarse_leaves)
        log_line("%s; inlined leaves are coarse in %" PRIu64 " (see --precise)", quality,
                 facts->coarse_leaves);
    else
        log_line("%s", quality);
    free(quality);
}

static int finish(struct session *session)
{
    struct view view;
    int error = recording_finish(session->recording);

    if (error)
        return error;
    report_quality(&session->profile.facts);
    view_build(&view, &session->profile, &session->options.view);
    vector_for_each (destination, &session->destinations)
        error |= destination_write(destination, &view, child_invoking_user());
    view_free(&view);
    return error;
}

int record_main(int argc, char **argv)
{
    struct session session = {.signal_fd = -1};

    options_parse(argc, argv, &session.options);
    bool has_failed = start(&session);
    if (!has_failed && session.child.pid)
        has_failed = child_release(&session.child);
    if (!has_failed) {
        run(&session);
        has_failed = finish(&session);
    }

    if (session.recording)
        recording_free(session.recording);
    vector_for_each (destination, &session.destinations)
        destination_close(destination);
    int status = session.child.pid ? child_wait(&session.child, session.signal_fd) : EXIT_SUCCESS;
    vector_free(&session.destinations);
    vector_free(&session.pids);
    profile_free(&session.profile);
    options_free(&session.options);
    return status == EXIT_SUCCESS && has_failed ? EXIT_FAILURE : status;
}
