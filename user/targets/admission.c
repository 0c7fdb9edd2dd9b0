#include "targets/admission.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"

enum { START_UP_GRACE_MS = 1000, RETRY_PERIOD_US = 10000 };

#define NO_SUCH_PROCESS "no process has pid %d; find the JVM's with 'pgrep -a java', or give its main class"
#define NO_ACCESS "not allowed to read process %d; run with sudo, or grant CAP_SYS_PTRACE"

struct target *admit_process(pid_t pid, struct profile *profile, const struct target_options *options)
{
    struct target *target = target_open(pid, profile, options);

    if (target)
        return target;
    if (errno == EACCES || errno == EPERM)
        log_line(NO_ACCESS, pid);
    else if (errno == ESRCH || errno == ENOENT || errno == EINVAL) /* the last two for the id of a thread */
        log_line(NO_SUCH_PROCESS, pid);
    else
        log_line("cannot open process %d: %s", pid, strerror(errno));
    return NULL;
}

int admission_refuse_jvm(pid_t pid, const char *problem)
{
    return log_failure(ENOTSUP,
                       "process %d is not a HotSpot JVM that hotwalk understands: %s; use OpenJDK 8 to %d",
                       pid, problem, NEWEST_KNOWN_JDK);
}

static bool may_still_become_jvm(struct process *process)
{
    return !process_has_exited(process) && process_age(process) < START_UP_GRACE_MS * MILLISECOND;
}

struct target *admit_jvm(pid_t pid, struct profile *profile, const struct target_options *options)
{
    struct target *target = admit_process(pid, profile, options);

    if (!target)
        return NULL;
    while (!target_find_jvm(target) && may_still_become_jvm(target_process(target))) {
        /* A shell's child has yet to exec, so nothing that was read of it stands. */
        usleep(RETRY_PERIOD_US);
        target_close(target);
        if (!(target = admit_process(pid, profile, options)))
            return NULL;
    }
    if (target_jvm(target))
        return target;

    if (process_has_exited(target_process(target)))
        log_line(NO_SUCH_PROCESS, pid);
    else if (!process_is_readable(target_process(target)))
        log_line(NO_ACCESS, pid);
    else if (*target_problem(target))
        admission_refuse_jvm(pid, target_problem(target));
    else
        log_line(
            "process %d is not a HotSpot JVM: it has no libjvm.so loaded; give the pid of a java process",
            pid);
    target_close(target);
    return NULL;
}
