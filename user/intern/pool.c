#include "intern/pool.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { BLOCK_SIZE = 64 << 10 };

static void grow_slots(struct pool *pool)
{
    struct pool_slot *old = pool->slots;
    size_t old_count = pool->slot_count;

    pool->slot_count = old_count ? 2 * old_count : 256;
    pool->slots = alloc_zeroed(pool->slot_count, sizeof(*pool->slots));
    for (size_t i = 0; i < old_count; i++) {
        size_t index = old[i].hash & (pool->slot_count - 1);
        while (old[i].id && pool->slots[index].id)
            index = (index + 1) & (pool->slot_count - 1);
        if (old[i].id)
            pool->slots[index] = old[i];
    }
    free(old);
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
    if (4 * pool->entries.count >= 3 * pool->slot_count)
        grow_slots(pool);

    uint32_t hash = (uint32_t)XXH3_64bits(bytes, size);
    size_t index = hash & (pool->slot_count - 1);
    for (; pool->slots[index].id; index = (index + 1) & (pool->slot_count - 1)) {
        uint32_t id = pool->slots[index].id;
        if (pool->slots[index].hash == hash && pool_size(pool, id) == size &&
            memcmp(pool_bytes(pool, id), bytes, size) == 0)
            return id;
    }
    vector_push(&pool->entries, (struct pool_entry){store(pool, bytes, size), size});
    pool->slots[index] = (struct pool_slot){pool_last_id(pool), hash};
    return pool_last_id(pool);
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
