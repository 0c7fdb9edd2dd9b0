/* The time that threads wait for a lock is caused by what its owner does meanwhile. This divides that time
 * among the owners' stacks.
 *
 * Each sample comes with the owners of the locks that are waited for at that instant. An owner that is off
 * the CPU earns a share for as long as it stays there, and one that the timer hits earns an interval's; both
 * grow with the number of waiters. The time that was really waited, which a timeline measures, is then
 * divided by those shares among the owners of each class of lock. */
#pragma once

#include "base/map.h"
#include "bpf/sample.h"
#include "events/accounting.h"

/* All zeros, with the first three members set, has seen nothing. */
struct owner_shares {
    struct accounting *accounting;
    uint64_t interval;
    uint32_t event;

    struct map threads, holders, locks, totals;
    struct contended_lock *slots[WAITER_SLOTS];
    struct thread_event reported[WAITER_SLOTS];
    frame_list frames;
};

/* For a tick or an absence. `observation` is NULL if it does not count, and `class` is 0 unless the thread
 * waits for a lock. */
void owner_shares_take_sample(struct owner_shares *owners, const struct sample *sample,
                              const struct observation *observation, frame_id class);
void owner_shares_take_event(struct owner_shares *owners, const struct thread_event *event);
/* For a waiter that a scan has found, after its sample. */
void owner_shares_note_owner(struct owner_shares *owners, uint32_t tid, uint64_t owner, uint64_t time);
/* `waiter` ends in the lock's class. */
void owner_shares_charge(struct owner_shares *owners, const struct observation *waiter, struct period period);
/* Divides what has been charged: all of it, or only where there are enough shares to go by. */
void owner_shares_settle(struct owner_shares *owners, uint64_t time, bool is_final);
/* Carries what it remembers into a new profile. It must have been settled finally. */
void owner_shares_carry(struct owner_shares *owners, struct merger *merger);
void owner_shares_forget_process(struct owner_shares *owners, uint32_t pid, uint64_t time);
void owner_shares_free(struct owner_shares *owners);
