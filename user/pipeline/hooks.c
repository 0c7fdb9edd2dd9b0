#include "pipeline/hooks.h"

#include <errno.h>
#include <linux/perf_event.h>

#include "base/clock.h"
#include "base/log.h"

#define JVM_LIBRARY "libjvm.so"
#define SYMBOLS_CURE "install its debug info (on Debian, openjdk-N-dbg), or use a JDK that keeps its symbols"

/* In a window of about 130 ms. An exception has no interval that would thin it first. */
enum { EXCEPTIONS_PER_STRIDE = 256, SAMPLES_PER_STRIDE = 1024 };

static void add_probe(struct hooks *hooks, const struct event *event, enum probe_kind kind,
                      const char *function)
{
    const char *colon = strchr(function, ':');

    vector_push(&hooks->probes,
                (struct hook){event, kind, alloc_printf("%.*s", (int)(colon - function), function), colon + 1,
                              false});
}

static int plan_other(struct hooks *hooks, const struct event *event, struct capture_options *options)
{
    if (options->other_count == OTHER_EVENTS)
        return log_failure(E2BIG, "at most %d perf events, tracepoints and functions fit in one recording",
                           OTHER_EVENTS);
    struct source *source = &options->others[options->other_count];
    int error = catalog_find(event->name, source);

    /* perf counts out a hardware counter's period. Software events come one by one, for BPF to draw from: a
     * fixed period would keep step with a program that repeats itself. */
    source->period = source->type == PERF_TYPE_SOFTWARE ? 1 : event->interval;
    *pace_of(&options->duties, CAUSE_OTHER + options->other_count) =
        (struct pace){(uint32_t)event->interval,
                      source->kind == SOURCE_COUNTER ? (uint32_t)source->period : 1, SAMPLES_PER_STRIDE};
    if (!error && source->kind == SOURCE_FUNCTION)
        add_probe(hooks, event, (enum probe_kind)(PROBE_OTHER + options->other_count), event->name);
    options->other_count++;
    return error;
}

static int plan(struct hooks *hooks, const struct event *event, struct capture_options *options)
{
    struct duties *duties = &options->duties;
    enum event_kind kind = event->kind;

    duties->samples_every_tick |= kind == EVENT_CPU || kind == EVENT_WALL || kind == EVENT_LOCK_OWNER;
    duties->samples_every_switch |= kind == EVENT_WALL || kind == EVENT_OFF_CPU || kind == EVENT_LOCK_OWNER;
    duties->follows_locks |= kind == EVENT_LOCK || kind == EVENT_LOCK_OWNER;
    duties->follows_owners |= kind == EVENT_LOCK_OWNER;
    duties->follows_switches = duties->samples_every_switch || duties->follows_locks;
    hooks->needs_safepoint_state = duties->watches_safepoints |= kind == EVENT_SAFEPOINT;
    if (kind == EVENT_ALLOC) {
        *pace_of(duties, CAUSE_ALLOCATION) = (struct pace){(uint32_t)event->interval, 0, SAMPLES_PER_STRIDE};
        add_probe(hooks, event, PROBE_THREAD_EXIT, JVM_LIBRARY ":" HOOK_THREAD_EXIT);
        add_probe(hooks, event, PROBE_THREAD_START, JVM_LIBRARY ":" HOOK_THREAD_START);
        add_probe(hooks, event, PROBE_ALLOCATION, JVM_LIBRARY ":" HOOK_OUTSIDE_TLAB);
        add_probe(hooks, event, PROBE_ALLOCATION, JVM_LIBRARY ":" HOOK_NEW_TLAB);
    } else if (kind == EVENT_EXCEPTION) {
        *pace_of(duties, CAUSE_EXCEPTION) =
            (struct pace){(uint32_t)event->interval, 1, EXCEPTIONS_PER_STRIDE};
        add_probe(hooks, event, PROBE_EXCEPTION, JVM_LIBRARY ":" HOOK_EXCEPTION);
    }
    return kind == EVENT_OTHER ? plan_other(hooks, event, options) : 0;
}

int hooks_plan(struct hooks *hooks, const struct event_list *events, struct capture_options *options)
{
    int error = 0;

    options->interval = event_list_timer(events);
    for (size_t i = 0; i < events->count && !error; i++)
        error = plan(hooks, &events->items[i], options);
    return error;
}

static int refuse_stripped(const char *event, pid_t pid)
{
    return log_failure(ENOTSUP,
                       "-e %s needs symbols that the " JVM_LIBRARY " of process %d lacks; " SYMBOLS_CURE,
                       event, pid);
}

static int refuse_lookup(const struct hook *hook, pid_t pid, int error)
{
    if (error == -ENOENT)
        return log_failure(ENOENT, "process %d has not loaded %s; name one of the libraries in /proc/%d/maps",
                           pid, hook->library, pid);
    if (error == -EACCES)
        return log_failure(EACCES,
                           "cannot open the %s of process %d to put a probe in it; grant CAP_DAC_OVERRIDE "
                           "and CAP_CHECKPOINT_RESTORE",
                           hook->library, pid);
    if (hook->kind < PROBE_OTHER)
        return refuse_stripped(hook->event->name, pid);
    return log_failure(ESRCH,
                       "the %s of process %d has no function %s; check the name with 'nm -D', or install the "
                       "library's debug info",
                       hook->library, pid, hook->pattern);
}

static int set_probe(struct hook *hook, struct capture *capture, struct subject *subject, bool is_last_chance)
{
    pid_t pid = subject->process.pid;
    struct code_place place;
    int error = libraries_find_function(subject->libraries, hook->library, hook->pattern, &place);

    if (error)
        return error == -ENOENT && !is_last_chance ? -EAGAIN : refuse_lookup(hook, pid, error);
    error = capture_add_probe(capture, pid, hook->kind, place.fd, place.offset);
    /* The pid may be another process's by now. */
    if (process_has_exited(&subject->process))
        capture_leave_process(capture, pid);
    else if (error)
        return log_failure(-error,
                           "cannot put a probe on %s in process %d: %s; it takes CAP_SYS_ADMIN and a kernel "
                           "built with CONFIG_UPROBE_EVENTS=y",
                           hook->pattern, pid, strerror(-error));
    hook->has_been_set = true;
    return 0;
}

int hooks_set(struct hooks *hooks, struct capture *capture, struct subject *subject, bool is_last_chance)
{
    const struct event *failed_event = NULL;
    int failure = 0;

    if (!subject->has_tried_hooks) {
        /* Those of the program that it ran before an exec */
        capture_leave_process(capture, subject->process.pid);
        subject->pending_hooks = (1U << hooks->probes.count) - 1;
        if (hooks->needs_safepoint_state && !subject->jvm->vm.layout.safepoint_state)
            failure = refuse_stripped("safepoint", subject->process.pid);
        subject->has_tried_hooks = true;
        subject->needs_watchpoints = capture_has_watchpoints(capture);
    }
    for (size_t i = 0; i < hooks->probes.count; i++) {
        struct hook *hook = &hooks->probes.items[i];
        /* One failure is reported for each event. */
        int error = subject->pending_hooks & 1U << i && hook->event != failed_event
                        ? set_probe(hook, capture, subject, is_last_chance)
                        : 0;
        if (error == -EAGAIN)
            continue;
        subject->pending_hooks &= ~(1U << i);
        if (error) {
            failure = error;
            failed_event = hook->event;
        }
    }
    return failure;
}

void hooks_pause_allocations(const struct hooks *hooks, struct capture *capture, struct subject *subject,
                             uint64_t storm_length)
{
    /* The kernel takes a while to get a probe out. */
    enum { REMOVAL_MS = 20, PAUSE_PER_STORM = 10 };
    double pause = PAUSE_PER_STORM * (double)(storm_length + REMOVAL_MS * MILLISECOND);

    capture_remove_probes(capture, subject->process.pid, PROBE_ALLOCATION);
    for (size_t i = 0; i < hooks->probes.count; i++)
        if (hooks->probes.items[i].kind == PROBE_ALLOCATION && hooks->probes.items[i].has_been_set)
            subject->pending_hooks |= 1U << i;
    /* A pause of a fixed length could keep step with the program. */
    subject->next_hooks_at = clock_now() + (uint64_t)(pause * (0.5 + drand48()));
}

int hooks_require_all_set(const struct hooks *hooks)
{
    vector_for_each (hook, &hooks->probes)
        if (!hook->has_been_set)
            return log_failure(
                ENOENT,
                "-e %s found nothing to probe: no JVM had %s loaded, with that function, for long enough",
                hook->event->name, hook->library);
    return 0;
}

void hooks_free(struct hooks *hooks)
{
    vector_for_each (hook, &hooks->probes)
        free(hook->library);
    vector_free(&hooks->probes);
}
