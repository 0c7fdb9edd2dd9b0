#include "targets/probes.h"

#include <errno.h>

#include "base/clock.h"
#include "base/log.h"

enum { RETRY_PERIOD_MS = 250 };

static int library_length(const struct probe *probe)
{
    return (int)strcspn(probe->function, ":");
}

static const char *pattern_of(const struct probe *probe)
{
    return probe->function + library_length(probe) + 1;
}

int probes_refuse_stripped(const char *event, pid_t pid)
{
    return log_failure(
        ENOTSUP,
        "-e %s needs symbols that the " JVM_LIBRARY
        " of process %d lacks, and that hotwalk could not find in its code; install its debug info, "
        "or use a JDK that keeps its symbols",
        event, pid);
}

static int refuse_lookup(const struct probe *probe, const char *library, pid_t pid, int error)
{
    if (error == -ENOENT)
        return log_failure(ENOENT, "process %d has not loaded %s; name one of the libraries in /proc/%d/maps",
                           pid, library, pid);
    if (error == -EACCES)
        return log_failure(EACCES,
                           "cannot open the %s of process %d to put a probe in it; grant CAP_DAC_OVERRIDE "
                           "and CAP_CHECKPOINT_RESTORE",
                           library, pid);
    if (!probe->is_named_by_user)
        return probes_refuse_stripped(probe->event, pid);
    return log_failure(ESRCH,
                       "the %s of process %d has no function %s; check the name with 'nm -D', or install the "
                       "library's debug info",
                       library, pid, pattern_of(probe));
}

static void warn_if_interposed(const struct probe *probe, struct target *target, const char *library)
{
    const char *other = libraries_find_interposer(target_libraries(target), library, pattern_of(probe));

    if (other)
        log_line("process %d uses the %s of %s in place of that of %s, so -e %s will see few calls or none; "
                 "use -e %s:%s",
                 target_pid(target), pattern_of(probe), other, library, probe->event, other,
                 pattern_of(probe));
}

/* Returns -EAGAIN if it is to be tried again. */
static int find_function(const struct probe *probe, struct target *target, bool is_last_chance,
                         struct code_place *place)
{
    char *library = alloc_printf("%.*s", library_length(probe), probe->function);
    int error = libraries_find_function(target_libraries(target), library, pattern_of(probe), place);

    if (error)
        error = error == -ENOENT && !is_last_chance
                    ? -EAGAIN
                    : refuse_lookup(probe, library, target_pid(target), error);
    else if (probe->is_named_by_user)
        warn_if_interposed(probe, target, library);
    free(library);
    return error;
}

static int set_probe(struct probe *probe, struct programs *programs, struct target *target,
                     bool is_last_chance)
{
    pid_t pid = target_pid(target);
    struct code_place place;
    int error = find_function(probe, target, is_last_chance, &place);

    if (error)
        return error;
    error = programs_add_probe(programs, pid, probe->program, place.fd, place.offset);
    /* The pid may be another process's by now. */
    if (process_has_exited(target_process(target)))
        programs_remove_probes(programs, pid, NULL);
    else if (error)
        return log_failure(-error,
                           "cannot put a probe on %s in process %d: %s; it takes CAP_SYS_ADMIN and a kernel "
                           "built with CONFIG_UPROBE_EVENTS=y",
                           pattern_of(probe), pid, strerror(-error));
    probe->has_been_set = true;
    return 0;
}

void probes_reset(const probe_list *probes, struct pending_probes *pending, struct programs *programs,
                  pid_t pid)
{
    programs_remove_probes(programs, pid, NULL);
    *pending = (struct pending_probes){.bits = (1U << probes->count) - 1};
}

int probes_set(probe_list *probes, struct pending_probes *pending, struct programs *programs,
               struct target *target, bool is_last_chance)
{
    const char *failed_event = NULL;
    int failure = 0;

    for (size_t i = 0; i < probes->count; i++) {
        struct probe *probe = &probes->items[i];
        /* One failure is reported for each event. */
        bool is_tried = pending->bits & 1U << i && probe->event != failed_event;
        int error = is_tried ? set_probe(probe, programs, target, is_last_chance) : 0;
        if (error == -EAGAIN)
            continue;
        pending->bits &= ~(1U << i);
        if (error) {
            failure = error;
            failed_event = probe->event;
        }
    }
    pending->next_attempt_at = clock_now() + RETRY_PERIOD_MS * MILLISECOND;
    return failure;
}

void probes_pause(const probe_list *probes, struct pending_probes *pending, struct programs *programs,
                  pid_t pid, const struct bpf_program *program, uint64_t until)
{
    programs_remove_probes(programs, pid, program);
    for (size_t i = 0; i < probes->count; i++)
        if (probes->items[i].program == program && probes->items[i].has_been_set)
            pending->bits |= 1U << i;
    pending->next_attempt_at = until;
}

int probes_require_all_set(const probe_list *probes)
{
    vector_for_each (probe, probes)
        if (!probe->has_been_set)
            return log_failure(
                ENOENT,
                "-e %s found nothing to probe: no JVM had %.*s loaded, with that function, for long enough",
                probe->event, library_length(probe), probe->function);
    return 0;
}
