#include "events/event_set.h"

_Static_assert((int)HOOK_COUNT >= (int)MAX_EVENTS, "every event may have a hook");

static const struct event_type *type_of(const struct active_event *event)
{
    _Static_assert(offsetof(struct event_type, traits) == 0, "the traits lead to their type");
    return (const struct event_type *)event->spec->traits;
}

#define for_each_event_with(event, set, function)                                                            \
    for (__typeof__(&*(set)->events) event = (set)->events; event < (set)->events + (set)->count; event++)   \
        if (type_of(event)->function)

int event_set_open(struct event_set *set, const struct event_specs *specs, const struct selection *selection,
                   struct profile *profile, struct programs *programs)
{
    int error = 0;

    *set = (struct event_set){.context = {.programs = programs, .selection = *selection}, .specs = *specs};
    profile->facts.events = *specs;
    accounting_init(&set->context.accounting, profile);
    for (; !error && set->count < specs->count; set->count++) {
        struct active_event *event = &set->events[set->count];
        *event = (struct active_event){
            .spec = &set->specs.items[set->count], .index = (uint32_t)set->count, .context = &set->context};
        event->state = alloc_zeroed(1, type_of(event)->state_size);
        error = type_of(event)->open(event);
    }
    return error;
}

int event_set_start(struct event_set *set, struct target_set *targets)
{
    int error = 0;

    set->context.targets = targets;
    for_each_event_with (event, set, start)
        error = error ? error : type_of(event)->start(event);
    return error;
}

int event_set_attach(struct event_set *set, struct target *target)
{
    int failure = 0;

    for_each_event_with (event, set, attach) {
        int error = type_of(event)->attach(event, target);
        failure = failure ? failure : error;
    }
    return failure;
}

bool event_set_visits_threads(const struct event_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->events[i].visits_threads)
            return true;
    return false;
}

void event_set_visit_thread(struct event_set *set, struct target *target, const struct sample *sample)
{
    for (struct active_event *event = set->events; event < set->events + set->count; event++)
        if (event->visits_threads)
            type_of(event)->visit_thread(event, target, sample);
}

uint32_t event_set_ask(const struct event_set *set, const struct walked_sample *walked)
{
    uint32_t wanted = 0;

    for_each_event_with (event, set, wants)
        wanted |= (uint32_t)type_of(event)->wants(event, walked) << event->index;
    return wanted;
}

void event_set_take_sample(struct event_set *set, struct walked_sample *walked, uint32_t wanted)
{
    for_each_event_with (event, set, take_sample)
        type_of(event)->take_sample(event, walked, wanted & 1U << event->index);
}

void event_set_take_thread_event(struct event_set *set, struct target *target,
                                 const struct thread_event *record)
{
    for_each_event_with (event, set, take_thread_event)
        type_of(event)->take_thread_event(event, target, record);
}

void event_set_tidy(struct event_set *set, uint64_t now)
{
    for_each_event_with (event, set, tidy)
        type_of(event)->tidy(event, now);
    accounting_extend_period(&set->context.accounting, now);
}

void event_set_flush(struct event_set *set, uint64_t time)
{
    for_each_event_with (event, set, flush)
        type_of(event)->flush(event, time);
    accounting_end_period(&set->context.accounting, time);
}

void event_set_carry(struct event_set *set, struct merger *merger)
{
    for_each_event_with (event, set, carry)
        type_of(event)->carry(event, merger);
    accounting_begin_period(&set->context.accounting);
}

void event_set_detach(struct event_set *set, struct target *target, uint64_t time)
{
    for_each_event_with (event, set, detach)
        type_of(event)->detach(event, target, time);
}

void event_set_close(struct event_set *set)
{
    for_each_event_with (event, set, close)
        type_of(event)->close(event);
    while (set->count)
        free(set->events[--set->count].state);
    vector_free(&set->context.probes);
}
