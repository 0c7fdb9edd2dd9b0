/* Stacks as integers. A stack is stored as a chain of short runs of frames, so stacks share what lies nearest
 * their root, at one lookup per run and not per frame. */
#pragma once

#include "intern/names.h"

typedef uint32_t stack_id;
typedef VECTOR(frame_id) frame_list;

struct stacks {
    struct pool runs;
};

/* Frames come and go leaf first. */
stack_id stacks_intern(struct stacks *stacks, const frame_id *frames, size_t count);
void stacks_expand(const struct stacks *stacks, stack_id stack, frame_list *frames);
void stacks_free(struct stacks *stacks);
