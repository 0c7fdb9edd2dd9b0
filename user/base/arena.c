#include "base/arena.h"

enum { BLOCK_SIZE = 256 << 10 };

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    size_t padded = (count * size + 7) & ~(size_t)7;

    if (!arena->blocks.count || padded > arena->size - arena->used) {
        arena->size = padded > BLOCK_SIZE ? padded : BLOCK_SIZE;
        arena->used = 0;
        vector_push(&arena->blocks, alloc_zeroed(arena->size, 1));
    }
    arena->used += padded;
    arena->total += padded;
    return arena->blocks.items[arena->blocks.count - 1] + arena->used - padded;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    return size ? memcpy(arena_alloc(arena, size, 1), bytes, size) : NULL;
}

void arena_free(struct arena *arena)
{
    vector_for_each (block, &arena->blocks)
        free(*block);
    vector_free(&arena->blocks);
    *arena = (struct arena){0};
}
