/* `safepoint`: the timer's samples of the threads that the JVM is waiting for, while it brings all to a
 * stop. */
#include "base/clock.h"
#include "events/timed.h"

static int open_event(struct active_event *event)
{
    timed_open(event, TIME_ON_CPU);
    programs_enable_timer(event->context->programs, event->spec->interval);
    programs_settings(event->context->programs)->watches_safepoints = true;
    event->context->needs_private_symbols = true;
    return 0;
}

static int attach(struct active_event *event, struct target *target)
{
    return target_jvm(target)->vm.layout.safepoint_state
               ? 0
               : probes_refuse_stripped(event->spec->name, target_pid(target));
}

/* A Java thread in native code, or one that is blocked, holds up no safepoint. */
static bool wants(const struct active_event *event, const struct walked_sample *walked)
{
    struct jvm *jvm = target_jvm(walked->target);

    (void)event;
    if (!jvm || !(walked->sample->flags & SAMPLE_IN_SYNCHRONIZATION))
        return false;
    enum java_thread_state state = threads_captured_state(&jvm->vm, &jvm->thread_kinds, walked->snapshot);
    return state == THREAD_IN_JAVA || state == THREAD_IN_VM;
}

const struct event_type safepoint_event = {
    .traits.name = "safepoint",
    .traits.title = "Safepoint",
    .traits.description = "what the threads that delay a safepoint are running",
    .traits.when_empty = "no thread delayed a safepoint for long enough to be sampled",
    .traits.unit = UNIT_NANOSECONDS,
    .traits.interval = MILLISECOND,
    .traits.sample_type = "safepoint",
    .open = open_event,
    .attach = attach,
    .wants = wants,
    .take_sample = timed_take_sample,
    TIMED_EVENT,
};
