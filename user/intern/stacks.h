/* Stacks as integers. A stack is stored as a chain of short runs of frames, so stacks share what lies nearest
 * their root. All zeros is an empty set. */
#pragma once

#include "intern/names.h"

typedef uint32_t stack_id;
typedef VECTOR(frame_id) frame_list;

/* Stands for a run and all that lies under it. */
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

/* Frames come and go leaf first. */
stack_id stacks_intern(struct stacks *stacks, const frame_id *frames, size_t count);
void stacks_expand(const struct stacks *stacks, stack_id stack, frame_list *frames);
void stacks_free(struct stacks *stacks);
