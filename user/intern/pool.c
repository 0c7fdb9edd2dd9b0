#include "intern/pool.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { BLOCK_SIZE = 64 << 10 };

static void grow_slots(struct pool *pool)
{
    free(pool->slots);
    pool->slot_count = pool->slot_count ? 2 * pool->slot_count : 256;
    pool->slots = alloc_zeroed(pool->slot_count, sizeof(*pool->slots));
    for (uint32_t id = 1; id <= pool->entries.count; id++) {
        size_t index = pool->entries.items[id - 1].hash & (pool->slot_count - 1);
        while (pool->slots[index])
            index = (index + 1) & (pool->slot_count - 1);
        pool->slots[index] = id;
    }
}

static const void *store(struct pool *pool, const void *bytes, size_t size)
{
    size_t padded = (size + sizeof(uint32_t)) & ~(sizeof(uint32_t) - 1);

    if (padded > pool->block_size - pool->block_used) {
        pool->block_size = padded > BLOCK_SIZE ? padded : BLOCK_SIZE;
        pool->block_used = 0;
        vector_push(&pool->blocks, alloc_zeroed(pool->block_size, 1));
    }
    char *copy = pool->blocks.items[pool->blocks.count - 1] + pool->block_used;
    pool->block_used += padded;
    return memcpy(copy, bytes, size);
}

uint32_t pool_intern(struct pool *pool, const void *bytes, size_t size)
{
    if (!size)
        return 0;
    if (2 * pool->entries.count >= pool->slot_count)
        grow_slots(pool);

    uint32_t hash = (uint32_t)XXH3_64bits(bytes, size);
    size_t index = hash & (pool->slot_count - 1);
    for (; pool->slots[index]; index = (index + 1) & (pool->slot_count - 1)) {
        const struct pool_entry *entry = &pool->entries.items[pool->slots[index] - 1];
        if (entry->hash == hash && entry->size == size && memcmp(entry->bytes, bytes, size) == 0)
            return pool->slots[index];
    }
    vector_push(&pool->entries, (struct pool_entry){store(pool, bytes, size), (uint32_t)size, hash});
    return pool->slots[index] = pool_last_id(pool);
}

uint32_t pool_intern_text(struct pool *pool, const char *text)
{
    return pool_intern(pool, text, strlen(text));
}

void pool_free(struct pool *pool)
{
    vector_for_each (block, &pool->blocks)
        free(*block);
    free(pool->blocks.items);
    free(pool->entries.items);
    free(pool->slots);
    *pool = (struct pool){0};
}
