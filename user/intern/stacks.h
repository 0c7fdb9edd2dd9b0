/* A profile has many deep stacks that differ only near the leaf. This module interns each stack as a 32-bit
 * id. It stores a stack as a chain of short runs of frames, counted from the root, so stacks share the runs
 * that they have in common there. A zeroed struct is an empty set. */
#pragma once

#include "intern/names.h"

typedef uint32_t stack_id;
typedef VECTOR(frame_id) frame_list;

/* A hash table slot, which stands for one run together with all of its callers. */
struct stack_slot {
    uint64_t hash;
    uint32_t more_hash;
    stack_id id; /* 0 in a free one */
};

struct stacks {
    VECTOR(uint32_t) runs; /* at each id: its callers, its length and its frames */
    struct stack_slot *slots;
    size_t slot_count, used_slots;
    uint64_t seed;
    VECTOR(struct stack_slot) chain;
};

/* Both functions have the frames in order from the leaf to the root. */
stack_id stacks_intern(struct stacks *stacks, const frame_id *frames, size_t count);
void stacks_expand(const struct stacks *stacks, stack_id stack, frame_list *frames);
void stacks_free(struct stacks *stacks);
