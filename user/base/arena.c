#include "base/arena.h"

enum { SMALLEST_BLOCK = 4 << 10, LARGEST_BLOCK = 256 << 10 };

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    size_t padded = (count * size + 7) & ~(size_t)7;

    if (!arena->blocks.count || padded > arena->size - arena->used) {
        size_t usual = arena->total < LARGEST_BLOCK ? SMALLEST_BLOCK + arena->total : LARGEST_BLOCK;
        arena->size = padded > usual ? padded : usual;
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
