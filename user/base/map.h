/* This is a hash table from 64-bit integers to pointers that are not NULL. It is probed once for each frame
 * of every walk, so it uses linear probing and its lookups are inline. A zeroed struct is an empty map. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct map_slot {
    uint64_t key;
    void *value; /* NULL in a free slot */
};

struct map {
    struct map_slot *slots;
    size_t capacity, count;
};

static inline size_t map_home(const struct map *map, uint64_t key)
{
    return (size_t)(key * 0x9e3779b97f4a7c15U >> 32) & (map->capacity - 1);
}

static inline struct map_slot *map_probe(const struct map *map, uint64_t key)
{
    size_t index = map_home(map, key);

    while (map->slots[index].value && map->slots[index].key != key)
        index = (index + 1) & (map->capacity - 1);
    return &map->slots[index];
}

static inline void *map_get(const struct map *map, uint64_t key)
{
    return map->count ? map_probe(map, key)->value : NULL;
}

void map_put(struct map *map, uint64_t key, void *value);
/* Returns the value that the key had, or NULL. */
void *map_remove(struct map *map, uint64_t key);
/* Empties the map, passing each value to `destroy` unless that is NULL. */
void map_clear(struct map *map, void (*destroy)(void *));

/* The value in the first slot from `*index` on that has one, or NULL. */
static inline void *map_next(const struct map *map, size_t *index)
{
    while (*index < map->capacity)
        if (map->slots[(*index)++].value)
            return map->slots[*index - 1].value;
    return NULL;
}

/* The map must not change meanwhile, and `break` does not end it. */
#define map_for_each(type, item, map)                                                                        \
    for (size_t item##_index = 0; item##_index < (map)->capacity;)                                           \
        for (type *item = map_next(map, &item##_index); item; item = NULL)
