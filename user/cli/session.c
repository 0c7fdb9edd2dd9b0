#include "cli/session.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include "base/clock.h"
#include "capture/kernel.h"
#include "cli/targets.h"

enum { DRAIN_NICENESS = -10 };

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

int session_find_targets(struct session *session)
{
    const struct sampling_options *options = &session->options;

    if (!options_have_target(options))
        refuse("no target; give a pid, a main class, --all-jvms or -- COMMAND, or see 'hotwalk --help'");
    if (kernel_require_privileges() || (options->command ? child_prepare(&session->child, options->command)
                                                         : targets_resolve(options, &session->pids)))
        return -1;
    if (options->command)
        vector_push(&session->pids, session->child.pid);
    return 0;
}

int session_start(struct session *session)
{
    const struct sampling_options *options = &session->options;

    catch_signals(session);
    raise_limits();
    if (!(session->recording = recording_new(&session->profile, &options->recording)))
        return -1;
    struct target_set *targets = recording_targets(session->recording);
    if ((options->cgroup || options->has_all_jvms) && target_set_add_group(targets, options->cgroup))
        return -1;
    vector_for_each (pid, &session->pids)
        if ((options->command ? target_set_add_command : target_set_add_jvm)(targets, *pid))
            return -1;
    if (recording_start(session->recording))
        return -1;
    session->end = options->duration ? clock_now() + options->duration : UINT64_MAX;
    if (options_are_only_for_command(options))
        bystanders_note(&session->bystanders, session->child.pid);
    return options->command ? child_release(&session->child) : 0;
}

int session_end(struct session *session, bool has_failed)
{
    if (session->recording)
        recording_free(session->recording);
    int status = session->child.pid ? child_wait(&session->child, session->signal_fd) : EXIT_SUCCESS;

    bystanders_free(&session->bystanders);
    vector_free(&session->pids);
    profile_free(&session->profile);
    options_free_sampling(&session->options);
    return status == EXIT_SUCCESS && has_failed ? EXIT_FAILURE : status;
}
