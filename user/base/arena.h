/* An arena serves many small allocations that are all freed at the same time. It cuts them from larger
 * blocks, and frees only those. A zeroed struct is an empty arena. */
#pragma once

#include "base/vector.h"

struct arena {
    VECTOR(char *) blocks;
    size_t used, size; /* of the last block */
    size_t total;
};

/* Zeroed, and aligned for pointers and 64-bit numbers. */
void *arena_alloc(struct arena *arena, size_t count, size_t size);
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
void arena_free(struct arena *arena);
