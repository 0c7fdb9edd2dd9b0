/* `lock-owner`: the waits that `lock` measures, charged to the stacks of the threads that held the locks. */
#include "base/clock.h"
#include "capture/skeleton.h"
#include "events/lock_waits.h"
#include "events/owner_shares.h"

struct state {
    struct timeline waits;
    struct owner_shares owners;
};

static struct owner_shares *owners_of(const struct active_event *event)
{
    return &((struct state *)event->state)->owners;
}

static void charge_owners(void *owners, const struct observation *waiter, struct period period)
{
    owner_shares_charge(owners, waiter, period);
}

static int open_event(struct active_event *event)
{
    struct state *state = event->state;

    /* An owner may be on the CPU, or off it for any reason. */
    lock_waits_open(event, true);
    timed_enable_ticks(event);
    programs_settings(event->context->programs)->follows_owners = true;
    state->waits.divert = charge_owners;
    state->waits.divert_context = &state->owners;
    state->owners = (struct owner_shares){
        .accounting = &event->context->accounting, .interval = event->spec->interval, .event = event->index};
    return 0;
}

static bool wants(const struct active_event *event, const struct walked_sample *walked)
{
    (void)event;
    return sample_is_tick(walked->sample) || sample_is_absence(walked->sample);
}

static void take_sample(struct active_event *event, struct walked_sample *walked, bool is_wanted)
{
    const struct sample *sample = walked->sample;

    if (!wants(event, walked))
        return;
    frame_id class = lock_waits_take_sample(event, walked, is_wanted);
    struct observation observation = is_wanted ? walked_sample_observe(walked) : (struct observation){0};
    owner_shares_take_sample(owners_of(event), sample, is_wanted ? &observation : NULL, class);

    /* BPF has not seen this wait begin, and must be told to follow it. */
    if (class && walked->has_lock_owner) {
        programs_skeleton(event->context->programs)->bss->waiters[sample->tid % WAITER_SLOTS] =
            (struct waiter){sample->pid, sample->tid, sample->jvm_thread};
        owner_shares_note_owner(owners_of(event), sample->tid, walked->lock_owner, sample->header.time);
    }
}

static void take_thread_event(struct active_event *event, struct target *target,
                              const struct thread_event *record)
{
    lock_waits_take_thread_event(event, target, record);
    owner_shares_take_event(owners_of(event), record);
}

static void tidy(struct active_event *event, uint64_t now)
{
    timed_flush(event, now);
    owner_shares_settle(owners_of(event), now, false);
}

static void flush(struct active_event *event, uint64_t time)
{
    timed_flush(event, time);
    owner_shares_settle(owners_of(event), time, true);
}

static void carry(struct active_event *event, struct merger *merger)
{
    timed_carry(event, merger);
    owner_shares_carry(owners_of(event), merger);
}

static void detach(struct active_event *event, struct target *target, uint64_t time)
{
    timed_detach(event, target, time);
    owner_shares_forget_process(owners_of(event), (uint32_t)target_pid(target), time);
}

static void close_event(struct active_event *event)
{
    timed_close(event);
    owner_shares_free(owners_of(event));
}

const struct event_type lock_owner_event = {
    .traits.name = "lock-owner",
    .traits.title = "Lock owner",
    .traits.description = "the same waits, charged to what the owner was doing",
    .traits.when_empty = "no thread had to wait for a lock; -e offcpu shows other waits",
    .traits.unit = UNIT_NANOSECONDS,
    .traits.interval = 10 * MILLISECOND,
    .traits.is_duration = true,
    .traits.is_of_lock_owners = true,
    .traits.sample_type = "owner_delay",
    .traits.jfr_types = {{.name = "hotwalk.LockOwner",
                          .label = "Lock held while others wait",
                          .fields = {JFR_FIELDS_OF_INSTANT,
                                     {"lockClass", JFR_VALUE_CLASS},
                                     {"waited", JFR_VALUE_WEIGHT_AS_TIME}}}},
    .state_size = sizeof(struct state),
    .open = open_event,
    .wants = wants,
    .take_sample = take_sample,
    .take_thread_event = take_thread_event,
    .tidy = tidy,
    .flush = flush,
    .carry = carry,
    .detach = detach,
    .close = close_event,
};
