/* A hash table from integers to pointers, probed once per frame of every walk. All zeros is an empty one. */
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
