/* Most events measure time, and keep a timeline for that. They differ only in which samples count, so the
 * rest of their functions are here. The state of such an event is a timeline, or begins with one. */
#pragma once

#include "events/event.h"
#include "events/timeline.h"

void timed_open(struct active_event *event, enum timeline_scope scope);
/* Enables the timer, at the event's interval, for every tick. */
void timed_enable_ticks(const struct active_event *event);

/* For a sample with a stack of the event's own choice; NULL if it does not count. */
void timed_take_observation(struct active_event *event, const struct sample *sample,
                            const struct observation *observation);
void timed_take_sample(struct active_event *event, struct walked_sample *walked, bool is_wanted);
void timed_take_thread_event(struct active_event *event, struct target *target,
                             const struct thread_event *record);
void timed_flush(struct active_event *event, uint64_t time);
void timed_carry(struct active_event *event, struct merger *merger);
void timed_detach(struct active_event *event, struct target *target, uint64_t time);
void timed_close(struct active_event *event);

/* The members of an event_type that every such event has alike, unless it keeps more than the timeline */
#define TIMED_EVENT                                                                                          \
    .state_size = sizeof(struct timeline), .flush = timed_flush, .carry = timed_carry,                       \
    .detach = timed_detach, .close = timed_close
