/* VECTOR(type) declares a typed array that grows on demand, and the macros below work on any such array. A
 * zeroed vector is empty. */
#pragma once

#include <string.h>

#include "base/alloc.h"

#define VECTOR(type)                                                                                         \
    struct {                                                                                                 \
        type *items;                                                                                         \
        size_t count, capacity;                                                                              \
    }

static inline void *vector_make_room(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    if (wanted <= *capacity && items)
        return items;
    *capacity = wanted > 2 * *capacity ? wanted + 8 : 2 * *capacity;
    return alloc_resize(items, *capacity, item_size);
}

#define vector_reserve(vector, wanted)                                                                       \
    ((vector)->items =                                                                                       \
         vector_make_room((vector)->items, &(vector)->capacity, wanted, sizeof(*(vector)->items)))

/* Variadic so that the item may be a compound literal. */
#define vector_push(vector, ...)                                                                             \
    do {                                                                                                     \
        __typeof__(*(vector)->items) pushed_ = __VA_ARGS__;                                                  \
        vector_reserve(vector, (vector)->count + 1);                                                         \
        (vector)->items[(vector)->count++] = pushed_;                                                        \
    } while (0)

#define vector_append(vector, source, added)                                                                 \
    do {                                                                                                     \
        vector_reserve(vector, (vector)->count + (added));                                                   \
        memcpy((vector)->items + (vector)->count, source, (added) * sizeof(*(vector)->items));               \
        (vector)->count += (added);                                                                          \
    } while (0)

#define vector_sort(vector, compare)                                                                         \
    ((vector)->count ? qsort((vector)->items, (vector)->count, sizeof(*(vector)->items), compare) : (void)0)

#define vector_for_each(item, vector)                                                                        \
    for (__typeof__(&*(vector)->items) item = (vector)->items;                                               \
         item && item < (vector)->items + (vector)->count; item++)

#define vector_free(vector) (free((vector)->items), memset(vector, 0, sizeof(*(vector))))
