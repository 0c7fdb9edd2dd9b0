/* `lock` and `lock-owner` measure the same thing: the absences from the CPU in which a thread waits for a
 * lock. BPF reports every wait on a monitor or a parked object, and these functions keep those that are for a
 * lock. They are for events whose state begins with a timeline. */
#pragma once

#include "events/timed.h"

void lock_waits_open(struct active_event *event, bool samples_every_switch);
/* Returns the frame of the class of the lock that the thread waits for, or 0. */
frame_id lock_waits_take_sample(struct active_event *event, struct walked_sample *walked, bool is_wanted);
void lock_waits_take_thread_event(struct active_event *event, struct target *target,
                                  const struct thread_event *record);
