/* Symbols, mappings and code blobs are all looked up by an address that lies inside them. These helpers sort
 * and binary-search any array whose items begin with a uint64_t address. */
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline int sorted_compare(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

/* The number of items whose address is at most `address`. */
static inline size_t sorted_rank(const void *items, size_t count, size_t item_size, uint64_t address)
{
    size_t low = 0;

    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (*(const uint64_t *)((const char *)items + middle * item_size) <= address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static inline void *sorted_floor(void *items, size_t count, size_t item_size, uint64_t address)
{
    size_t rank = sorted_rank(items, count, item_size, address);
    return rank ? (char *)items + (rank - 1) * item_size : NULL;
}

/* The last item of a sorted vector that begins at or before `address`, or NULL. */
#define vector_floor(vector, address)                                                                        \
    ((__typeof__((vector)->items))sorted_floor((vector)->items, (vector)->count, sizeof(*(vector)->items),   \
                                               address))
