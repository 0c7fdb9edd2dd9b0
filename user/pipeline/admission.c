#include "pipeline/admission.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"

enum { START_UP_GRACE_MS = 1000, RETRY_PERIOD_US = 10000 };

#define NO_SUCH_PROCESS "no process has pid %d; find the JVM's with 'pgrep -a java', or give its main class"
#define NO_ACCESS "not allowed to read process %d; run with sudo, or grant CAP_SYS_PTRACE"

struct subject *admit_process(pid_t pid, struct profile *profile, const struct subject_options *options)
{
    struct subject *subject = subject_open(pid, profile, options);

    if (subject)
        return subject;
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
                       "process %d is not a HotSpot JVM that hotwalk understands: %s; use OpenJDK 8 to 25",
                       pid, problem);
}

struct subject *admit_jvm(pid_t pid, struct profile *profile, const struct subject_options *options)
{
    struct subject *subject = admit_process(pid, profile, options);

    if (!subject)
        return NULL;
    while (!subject_find_jvm(subject) && !process_has_exited(&subject->process) &&
           process_age(&subject->process) < START_UP_GRACE_MS * MILLISECOND) {
        /* A shell's child has yet to exec, so nothing that was read of it stands. */
        usleep(RETRY_PERIOD_US);
        subject_close(subject);
        if (!(subject = admit_process(pid, profile, options)))
            return NULL;
    }
    if (subject->jvm)
        return subject;

    if (process_has_exited(&subject->process))
        log_line(NO_SUCH_PROCESS, pid);
    else if (!process_is_readable(&subject->process))
        log_line(NO_ACCESS, pid);
    else if (*subject->problem)
        admission_refuse_jvm(pid, subject->problem);
    else
        log_line(
            "process %d is not a HotSpot JVM: it has no libjvm.so loaded; give the pid of a java process",
            pid);
    subject_close(subject);
    return NULL;
}
