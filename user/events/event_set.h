/* A recording has several events, but deals with them as one. The set opens each event, and passes every call
 * on to those that have a function for it; events/event.h says what the calls mean. */
#pragma once

#include "events/event.h"

struct event_set {
    struct event_context context;
    struct event_specs specs;
    struct active_event events[MAX_EVENTS];
    size_t count; /* of those that are open */
};

/* Lists the events in the profile. The set must not move. Only event_set_close may follow a failure. */
int event_set_open(struct event_set *set, const struct event_specs *specs, const struct selection *selection,
                   struct profile *profile, struct programs *programs);
int event_set_start(struct event_set *set, struct target_set *targets);
int event_set_attach(struct event_set *set, struct target *target);
bool event_set_visits_threads(const struct event_set *set);
void event_set_visit_thread(struct event_set *set, struct target *target, const struct sample *sample);

/* Returns a bit for each event that wants the sample, which has yet to be walked. */
uint32_t event_set_ask(const struct event_set *set, const struct walked_sample *walked);
/* `wanted` is what event_set_ask has returned, if the sample has been walked; otherwise 0. */
void event_set_take_sample(struct event_set *set, struct walked_sample *walked, uint32_t wanted);
void event_set_take_thread_event(struct event_set *set, struct target *target,
                                 const struct thread_event *record);

void event_set_tidy(struct event_set *set, uint64_t now);
/* Also ends the profile's period. */
void event_set_flush(struct event_set *set, uint64_t time);
void event_set_carry(struct event_set *set, struct merger *merger);
void event_set_detach(struct event_set *set, struct target *target, uint64_t time);
void event_set_close(struct event_set *set);
