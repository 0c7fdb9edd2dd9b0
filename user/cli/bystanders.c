#include "cli/bystanders.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/child.h"
#include "targets/main_class.h"

/* An idle JVM takes a little time too, and the kernel counts in steps of 10 ms. */
enum { LEAST_WORK_MS = 100 };

struct bystander {
    pid_t pid;
    uid_t user;
    uint64_t started_at, cpu_time;
};

/* Fails for a process that is gone, or that has one thread. */
static bool measure(pid_t pid, struct bystander *measured)
{
    struct process process;
    struct stat status;

    if (process_open(&process, pid))
        return false;
    bool is_taken = fstat(process.proc_dir, &status) == 0 && process_read_stat(&process, STAT_THREADS) > 1;
    if (is_taken)
        *measured = (struct bystander){pid, status.st_uid, process_read_stat(&process, STAT_START_TIME),
                                       process_cpu_time(&process)};
    process_close(&process);
    return is_taken;
}

void bystanders_note(struct bystanders *bystanders, pid_t command)
{
    uid_t user = child_invoking_user().uid == (uid_t)-1 ? getuid() : child_invoking_user().uid;
    pid_list pids = {0};
    struct bystander bystander;

    if (process_open(&bystanders->command, command))
        return;
    discover_processes(&pids);
    vector_for_each (pid, &pids)
        if (measure(*pid, &bystander) && bystander.user == user)
            vector_push(&bystanders->all, bystander);
    vector_free(&pids);
}

void bystanders_report(struct bystanders *bystanders)
{
    if (!bystanders->all.count || !process_has_exited(&bystanders->command))
        return;
    uint64_t own = process_cpu_time(&bystanders->command),
             most = own > LEAST_WORK_MS * MILLISECOND ? own : LEAST_WORK_MS * MILLISECOND;
    struct bystander now;
    pid_t busiest = 0;

    vector_for_each (before, &bystanders->all) {
        if (measure(before->pid, &now) && now.started_at == before->started_at &&
            now.cpu_time - before->cpu_time > most && discover_is_own_jvm(now.pid)) {
            most = now.cpu_time - before->cpu_time;
            busiest = now.pid;
        }
    }
    char *name = busiest ? main_class_find(busiest) : NULL;
    if (name)
        log_line("another JVM did more work than the command, and is not in the profile: %s, pid %d, took "
                 "%.1f s of CPU time against %.1f s; "
                 "if it is the command's daemon, add --all-jvms",
                 name, busiest, (double)most / SECOND, (double)own / SECOND);
    free(name);
}

void bystanders_free(struct bystanders *bystanders)
{
    if (bystanders->command.pid)
        process_close(&bystanders->command);
    vector_free(&bystanders->all);
}
