#include "base/map.h"

#include "base/alloc.h"

static void grow(struct map *map)
{
    struct map old = *map;

    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->slots = alloc_zeroed(map->capacity, sizeof(*map->slots));
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value)
            *map_probe(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

void map_put(struct map *map, uint64_t key, void *value)
{
    if (3 * (map->count + 1) > 2 * map->capacity)
        grow(map);
    struct map_slot *slot = map_probe(map, key);
    map->count += !slot->value;
    *slot = (struct map_slot){key, value};
}

void *map_remove(struct map *map, uint64_t key)
{
    void *value = map_get(map, key);
    if (!value)
        return NULL;

    /* Close the gap with any later slot whose probe passes over it. */
    size_t mask = map->capacity - 1, gap = (size_t)(map_probe(map, key) - map->slots);
    for (size_t next = (gap + 1) & mask; map->slots[next].value; next = (next + 1) & mask) {
        if (((next - map_home(map, map->slots[next].key)) & mask) >= ((next - gap) & mask)) {
            map->slots[gap] = map->slots[next];
            gap = next;
        }
    }
    map->slots[gap].value = NULL;
    map->count--;
    return value;
}

void map_clear(struct map *map, void (*destroy)(void *))
{
    for (size_t i = 0; destroy && i < map->capacity; i++)
        if (map->slots[i].value)
            destroy(map->slots[i].value);
    free(map->slots);
    *map = (struct map){0};
}
