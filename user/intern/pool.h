/* A pool interns byte strings, so that they can be stored and compared as integers. It keeps one copy of each
 * distinct string in a hash table, and numbers them densely from 1. A zeroed struct is an empty pool. */
#pragma once

#include <stdint.h>

#include "base/vector.h"

struct pool_entry {
    const void *bytes;
    size_t size;
};

struct pool_slot {
    uint32_t id; /* 0 in a free one */
    uint32_t hash;
};

struct pool {
    VECTOR(struct pool_entry) entries;
    struct pool_slot *slots;
    size_t slot_count;
    VECTOR(char *) blocks;
    size_t block_used, block_size;
};

uint32_t pool_intern(struct pool *pool, const void *bytes, size_t size);
uint32_t pool_intern_text(struct pool *pool, const char *text);
void pool_free(struct pool *pool);

/* The bytes never move, are aligned for 32-bit fields, and are followed by a zero. Id 0 is the empty
 * string. */
static inline const void *pool_bytes(const struct pool *pool, uint32_t id)
{
    return id ? pool->entries.items[id - 1].bytes : "";
}

static inline size_t pool_size(const struct pool *pool, uint32_t id)
{
    return id ? pool->entries.items[id - 1].size : 0;
}

static inline uint32_t pool_last_id(const struct pool *pool)
{
    return (uint32_t)pool->entries.count;
}
