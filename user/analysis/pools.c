#include "analysis/pools.h"

#include "analysis/thread_names.h"
#include "base/text.h"

static text_id intern_row(struct pools *pools, char *text)
{
    text = text_make_printable(text, ";");
    text_id row = pool_intern_text(&pools->view->texts, text);

    free(text);
    return row;
}

static void find_pools(struct pools *pools)
{
    const struct profile *profile = pools->view->profile;

    pools->pool_of_thread = alloc_zeroed(pool_last_id(&profile->threads) + 1, sizeof(text_id));
    for (thread_id id = 1; id <= pool_last_id(&profile->threads); id++) {
        char *name =
            thread_pool_name(names_get_string(&profile->names, profile_get_thread(profile, id)->name));
        text_id row = pools->pool_of_thread[id] = intern_row(pools, alloc_printf("[%s]", name));
        while (pools->sizes.count <= row)
            vector_push(&pools->sizes, 0);
        pools->sizes.items[row]++;
        free(name);
    }
    for (thread_id id = 1; id <= pool_last_id(&profile->threads); id++)
        if (pools->sizes.items[pools->pool_of_thread[id]] == 1)
            pools->pool_of_thread[id] = intern_row(pools, label_traits[LABEL_THREAD].describe(profile, id));
}

text_id pools_row_of(struct pools *pools, thread_id thread)
{
    if (!pools->pool_of_thread)
        find_pools(pools);
    return pools->pool_of_thread[thread];
}

uint32_t pools_count_threads(const struct pools *pools, text_id row)
{
    return row < pools->sizes.count && pools->sizes.items[row] ? pools->sizes.items[row] : 1;
}

void pools_free(struct pools *pools)
{
    free(pools->pool_of_thread);
    vector_free(&pools->sizes);
}
