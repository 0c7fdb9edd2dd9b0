#include <inttypes.h>

#include "analysis/paths.h"
#include "output/writers.h"

/* Returns the paths' values, by id. */
static uint64_t *collect(struct view *view, struct paths *paths)
{
    uint64_t *values = alloc_zeroed(view->profile->values.count + 1, sizeof(*values));
    frame_list frames = {0};
    text_list path = {0};

    for (size_t entry = 0; entry < view->profile->values.count; entry++) {
        struct shown roots[VIEW_MAX_ROOTS];
        if (!view_value(view, entry) || !view_stack(view, entry, &frames))
            continue;
        vector_reserve(&path, VIEW_MAX_ROOTS + frames.count);
        path.count = view_roots(view, entry, roots);
        for (size_t i = 0; i < path.count; i++)
            path.items[i] = roots[i].text;
        while (frames.count)
            path.items[path.count++] = view_frame(view, frames.items[--frames.count])->text;
        values[paths_add(paths, path.items, path.count)] += view_value(view, entry);
    }
    vector_free(&frames);
    vector_free(&path);
    return values;
}

void write_collapsed(FILE *stream, struct view *view)
{
    struct paths paths = {0};
    uint64_t *values = collect(view, &paths);
    uint32_t *ranks = paths_rank_texts(&view->texts);

    paths_sort(&paths, ranks);
    vector_for_each (path, &paths.sorted) {
        for (size_t i = 0; i < path->length; i++) {
            fwrite_unlocked(view_text(view, path->steps[i]), 1, pool_size(&view->texts, path->steps[i]),
                            stream);
            putc_unlocked(i + 1 < path->length ? ';' : ' ', stream);
        }
        fprintf(stream, "%" PRIu64 "\n", values[path->id]);
    }
    free(ranks);
    free(values);
    paths_free(&paths);
}
