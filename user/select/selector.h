/* Picks at most so many threads on each tick from those that are ready, going round them in a fixed order. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vector.h"

/* Each group has its own quota and its own place in the round. */
enum { SELECTOR_GROUPS = 4, NO_GROUP = SELECTOR_GROUPS };

struct selector_group {
    size_t quota;
    size_t ready_count;
    size_t next;               /* the slot at which the last tick stopped */
    VECTOR(uint64_t) is_ready; /* a bit for each slot */
};

/* All zeros, with the quotas set, is an empty one. */
struct selector {
    struct selector_group groups[SELECTOR_GROUPS];
    VECTOR(struct selector_slot {
        void *thread;
        unsigned group;
    }) slots;
    VECTOR(size_t) free_slots;
};

/* The thread starts in no group. Returns its slot. */
size_t selector_add(struct selector *selector, void *thread);
void selector_remove(struct selector *selector, size_t slot);
void selector_move(struct selector *selector, size_t slot, unsigned group);
/* Calls `take` for each chosen thread, with the number of ready threads that it stands for. `take` must leave
 * the selector alone. */
void selector_tick(struct selector *selector, void (*take)(void *context, void *thread, double weight),
                   void *context);
void selector_free(struct selector *selector);
