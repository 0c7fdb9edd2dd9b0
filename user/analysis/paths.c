#include "analysis/paths.h"

static int compare_paths(const void *a, const void *b, void *context)
{
    const struct path *left = a, *right = b;
    const uint32_t *ranks = context;

    for (size_t i = 0; i < left->length && i < right->length; i++)
        if (left->steps[i] != right->steps[i])
            return (ranks ? ranks[left->steps[i]] < ranks[right->steps[i]] : left->steps[i] < right->steps[i])
                       ? -1
                       : 1;
    return (left->length > right->length) - (left->length < right->length);
}

void paths_sort(struct paths *paths, const uint32_t *ranks)
{
    for (uint32_t id = 1; id <= pool_last_id(&paths->pool); id++)
        vector_push(&paths->sorted,
                    (struct path){pool_bytes(&paths->pool, id),
                                  (uint32_t)(pool_size(&paths->pool, id) / sizeof(uint32_t)), id});
    if (paths->sorted.count)
        qsort_r(paths->sorted.items, paths->sorted.count, sizeof(struct path), compare_paths, (void *)ranks);
}

void paths_free(struct paths *paths)
{
    pool_free(&paths->pool);
    vector_free(&paths->sorted);
}

static int compare_texts(const void *a, const void *b, void *texts)
{
    return strcmp(pool_bytes(texts, *(const uint32_t *)a), pool_bytes(texts, *(const uint32_t *)b));
}

uint32_t *paths_rank_texts(const struct pool *texts)
{
    uint32_t count = pool_last_id(texts) + 1;
    uint32_t *ids = alloc_zeroed(count, sizeof(*ids)), *ranks = alloc_zeroed(count, sizeof(*ranks));

    for (uint32_t id = 0; id < count; id++)
        ids[id] = id;
    qsort_r(ids, count, sizeof(*ids), compare_texts, (void *)texts);
    for (uint32_t rank = 0; rank < count; rank++)
        ranks[ids[rank]] = rank;
    free(ids);
    return ranks;
}
