/* Charges the time that threads wait for locks to what the locks' owners were doing.
 *
 * Each sample comes with the owners of the locks that are waited for at that instant. An owner that is off
 * the CPU earns a share for as long as it stays there, and one that the timer hits earns an interval's; both
 * grow with the number of waiters. The time that was really waited, which a timeline measures, is then
 * divided by those shares among the owners of each class of lock. */
#pragma once

#include "pipeline/sampler.h"

struct lock_owners {
    struct profile *profile;
    uint64_t interval;
    uint32_t event;
    observation_sink *add;
    void *context;

    struct map threads, holders, locks, accounts;
    struct contended *slots[WAITER_SLOTS];
    struct thread_event reported[WAITER_SLOTS];
    frame_list frames;
};

/* The members before `threads` must be set, and the rest zero. */
void lock_owners_take_sample(struct lock_owners *owners, const struct sample *sample,
                             const struct sighting *sighting);
void lock_owners_take_event(struct lock_owners *owners, const struct thread_event *event);
/* For a waiter that a survey has found, after its sample. */
void lock_owners_note_owner(struct lock_owners *owners, uint32_t tid, uint64_t owner, uint64_t time);
/* `waiter` ends in the lock's class. */
void lock_owners_charge(struct lock_owners *owners, const struct observation *waiter, struct period period);
/* Divides what has been charged: all of it, or only where there are enough shares to go by. */
void lock_owners_settle(struct lock_owners *owners, uint64_t time, bool is_final);
/* Carries what it remembers into a new profile. It must have been settled finally. */
void lock_owners_carry(struct lock_owners *owners, struct merger *merger);
void lock_owners_forget_process(struct lock_owners *owners, uint32_t pid, uint64_t time);
void lock_owners_free(struct lock_owners *owners);
