/* A lookup's time goes to cache misses. So a run is identified by 96 bits of a hash with a secret seed, and
 * its frames are never compared. No hash depends on an id, so all of a stack's slots can be prefetched at
 * once. */
#include "intern/stacks.h"

#include <sys/random.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { RUN_LENGTH = 24, RUN_HEAD = 2 };

static struct stack_slot *probe(const struct stacks *stacks, const struct stack_slot *wanted)
{
    for (size_t index = wanted->hash;; index++) {
        struct stack_slot *slot = &stacks->slots[index & (stacks->slot_count - 1)];
        if (!slot->id || (slot->hash == wanted->hash && slot->more_hash == wanted->more_hash))
            return slot;
    }
}

static void grow(struct stacks *stacks)
{
    struct stack_slot *old = stacks->slots;
    size_t old_count = old ? stacks->slot_count : 0;

    if (!old) {
        if (getrandom(&stacks->seed, sizeof(stacks->seed), GRND_INSECURE) < 0)
            stacks->seed = (uintptr_t)stacks;
        vector_push(&stacks->runs, 0);
    }
    stacks->slot_count = old ? 2 * old_count : 256;
    stacks->slots = alloc_zeroed(stacks->slot_count, sizeof(*stacks->slots));
    for (size_t i = 0; i < old_count; i++)
        if (old[i].id)
            *probe(stacks, &old[i]) = old[i];
    free(old);
}

/* The runs are counted from the root. */
static const frame_id *run_at(const frame_id *frames, size_t count, size_t index, uint32_t *length)
{
    size_t rest = count - index * RUN_LENGTH;

    *length = rest < RUN_LENGTH ? (uint32_t)rest : RUN_LENGTH;
    return frames + rest - *length;
}

stack_id stacks_intern(struct stacks *stacks, const frame_id *frames, size_t count)
{
    size_t run_count = (count + RUN_LENGTH - 1) / RUN_LENGTH, known = run_count;
    uint32_t length;

    while (4 * (stacks->used_slots + run_count) >= 3 * stacks->slot_count)
        grow(stacks);
    struct stack_slot *chain = vector_reserve(&stacks->chain, run_count), last = {.hash = stacks->seed};
    for (size_t i = 0; i < run_count; i++) {
        const frame_id *run = run_at(frames, count, i, &length);
        XXH128_hash_t hash = XXH3_128bits_withSeed(run, length * sizeof(*run), last.hash);
        chain[i] = last = (struct stack_slot){hash.low64, (uint32_t)hash.high64 ^ last.more_hash, 0};
        __builtin_prefetch(&stacks->slots[last.hash & (stacks->slot_count - 1)]);
    }

    stack_id id = 0;
    while (known && !(id = probe(stacks, &chain[known - 1])->id))
        known--;
    for (; known < run_count; known++) {
        const frame_id *run = run_at(frames, count, known, &length);
        if (stacks->runs.count > UINT32_MAX)
            abort();
        chain[known].id = (stack_id)stacks->runs.count;
        vector_append(&stacks->runs, ((uint32_t[]){id, length}), RUN_HEAD);
        vector_append(&stacks->runs, run, length);
        *probe(stacks, &chain[known]) = chain[known];
        stacks->used_slots++;
        id = chain[known].id;
    }
    return id;
}

void stacks_expand(const struct stacks *stacks, stack_id stack, frame_list *frames)
{
    frames->count = 0;
    for (const uint32_t *run; stack; stack = run[0]) {
        run = &stacks->runs.items[stack];
        vector_append(frames, run + RUN_HEAD, run[1]);
    }
}

void stacks_free(struct stacks *stacks)
{
    vector_free(&stacks->runs);
    vector_free(&stacks->chain);
    free(stacks->slots);
    *stacks = (struct stacks){0};
}
