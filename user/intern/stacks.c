#include "intern/stacks.h"

enum { RUN_LENGTH = 14 };

struct run {
    stack_id callers;
    frame_id frames[RUN_LENGTH];
};

stack_id stacks_intern(struct stacks *stacks, const frame_id *frames, size_t count)
{
    struct run run = {0};

    while (count) {
        size_t length = count < RUN_LENGTH ? count : RUN_LENGTH;
        count -= length;
        memcpy(run.frames, frames + count, length * sizeof(*frames));
        run.callers = pool_intern(&stacks->runs, &run, sizeof(run.callers) + length * sizeof(*frames));
    }
    return run.callers;
}

void stacks_expand(const struct stacks *stacks, stack_id stack, frame_list *frames)
{
    frames->count = 0;
    while (stack) {
        const uint32_t *run = pool_bytes(&stacks->runs, stack);
        size_t length = pool_size(&stacks->runs, stack) / sizeof(*run) - 1;
        vector_append(frames, run + 1, length);
        stack = run[0];
    }
}

void stacks_free(struct stacks *stacks)
{
    pool_free(&stacks->runs);
}
