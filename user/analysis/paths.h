/* To write stacks in order or as a tree, a writer needs those with the same beginning to be neighbours. This
 * module collects distinct sequences of numbers, called paths, and sorts them lexicographically. A zeroed
 * struct has no paths. */
#pragma once

#include "intern/pool.h"

struct path {
    const uint32_t *steps;
    uint32_t length;
    uint32_t id; /* from 1, in the order of adding */
};

struct paths {
    struct pool pool;
    VECTOR(struct path) sorted;
};

static inline uint32_t paths_add(struct paths *paths, const uint32_t *steps, size_t length)
{
    return pool_intern(&paths->pool, steps, length * sizeof(*steps));
}

/* `ranks` gives the order of the steps; with NULL it is that of their numbers. */
void paths_sort(struct paths *paths, const uint32_t *ranks);
void paths_free(struct paths *paths);
/* For each id of a pool of text, its place in the order of the texts. For the caller to free. */
uint32_t *paths_rank_texts(const struct pool *texts);
