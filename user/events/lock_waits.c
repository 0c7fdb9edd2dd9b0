#include "events/lock_waits.h"

void lock_waits_open(struct active_event *event, bool samples_every_switch)
{
    timed_open(event, TIME_OFF_CPU);
    programs_enable_switches(event->context->programs, samples_every_switch);
    programs_settings(event->context->programs)->follows_locks = true;
}

/* A thread also parks to wait for work or for an event. */
static frame_id find_lock_class(const struct walked_sample *walked)
{
    const struct lock_wait *wait = &walked->sample->wait;
    enum wait_reason reason = label_set_state(&walked->labels).reason;

    if (!wait->address || (reason != WAIT_MONITOR && reason != WAIT_PARK))
        return 0;
    const struct java_class *class = walked_sample_find_class(walked, wait->klass);
    if (reason == WAIT_MONITOR)
        return walked_sample_class_frame(walked, class);
    if (class && !class->is_lock && class->is_permanent)
        target_note_idle_class(walked->target, wait->klass);
    return class && class->is_lock ? class->frame : 0;
}

frame_id lock_waits_take_sample(struct active_event *event, struct walked_sample *walked, bool is_wanted)
{
    frame_id class = is_wanted ? find_lock_class(walked) : 0;
    struct observation waiter = {0};

    if (class) {
        waiter =
            walked_sample_observe_frames(walked, walked_sample_end_in_class(walked, walked->frames, class));
        label_set_put_kernel_state(&waiter.labels, KERNEL_SLEEPING);
    }
    timed_take_observation(event, walked->sample, class ? &waiter : NULL);
    return class;
}

void lock_waits_take_thread_event(struct active_event *event, struct target *target,
                                  const struct thread_event *record)
{
    /* The way back to the CPU is part of a wait for a lock. */
    struct thread_event without_wakeup = *record;

    without_wakeup.woken_at = 0;
    timed_take_thread_event(event, target, &without_wakeup);
}
