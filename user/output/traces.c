/* The two formats that show whole stacks to a person: a list of them by size, and a tree of calls. */
#include <inttypes.h>

#include "analysis/paths.h"
#include "output/writers.h"

/* A browser nests no deeper, and smaller calls would make the file huge. */
enum { DEEPEST_CALL = 500, SMALLEST_SHARE = 10000 };

struct stacks_of_event {
    struct paths paths;                  /* of texts, root first */
    VECTOR(struct profile_value) values; /* by the path's id less one */
    struct profile_value total;
};

static void collect(struct view *view, uint32_t event, struct stacks_of_event *stacks)
{
    frame_list frames = {0};
    text_list path = {0};

    for (size_t entry = 0; entry < view->profile->values.count; entry++) {
        struct shown roots[VIEW_MAX_ROOTS];
        if (profile_key_at(view->profile, entry)->event != event || !view_stack(view, entry, &frames))
            continue;
        path.count = 0;
        for (size_t i = view_has_event_root(view, event), count = view_roots(view, entry, roots); i < count;
             i++)
            vector_push(&path, roots[i].text);
        while (frames.count)
            vector_push(&path, view_frame(view, frames.items[--frames.count])->text);
        uint32_t id = paths_add(&stacks->paths, path.items, path.count);
        if (id > stacks->values.count)
            vector_push(&stacks->values, (struct profile_value){0});
        struct profile_value *sums[] = {&stacks->values.items[id - 1], &stacks->total};
        for (size_t i = 0; i < ARRAY_LENGTH(sums); i++) {
            sums[i]->samples += view->profile->values.items[entry].samples;
            sums[i]->weight += view->profile->values.items[entry].weight;
        }
    }
    paths_sort(&stacks->paths, NULL);
    vector_free(&frames);
    vector_free(&path);
}

static void free_stacks(struct stacks_of_event *stacks)
{
    paths_free(&stacks->paths);
    vector_free(&stacks->values);
}

static double percent_of(uint64_t part, uint64_t whole)
{
    return whole ? 100 * (double)part / (double)whole : 0;
}

static int compare_weights(const void *a, const void *b, void *values)
{
    uint32_t left = ((const struct path *)a)->id, right = ((const struct path *)b)->id;
    uint64_t first = ((const struct profile_value *)values)[left - 1].weight,
             second = ((const struct profile_value *)values)[right - 1].weight;

    return first != second ? (first < second) - (first > second) : (left > right) - (left < right);
}

void write_traces(FILE *stream, struct view *view)
{
    for (uint32_t event = 0; event < view->profile->facts.events.count; event++) {
        const struct event_spec *spec = &view->profile->facts.events.items[event];
        struct stacks_of_event stacks = {0};
        char *title = describe_profile(view->profile, spec);

        collect(view, event, &stacks);
        fprintf(stream, "--- %s ---\nTotal samples       : %" PRIu64 "\n\n", title, stacks.total.samples);
        if (stacks.values.count)
            qsort_r(stacks.paths.sorted.items, stacks.values.count, sizeof(struct path), compare_weights,
                    stacks.values.items);
        vector_for_each (path, &stacks.paths.sorted) {
            const struct profile_value *value = &stacks.values.items[path->id - 1];
            fprintf(stream, "--- %" PRIu64 " %s (%.2f%%), %" PRIu64 " sample%s\n", value->weight,
                    (const char *[]){"total", "ns", "bytes"}[spec->unit],
                    percent_of(value->weight, stacks.total.weight), value->samples,
                    value->samples == 1 ? "" : "s");
            for (uint32_t i = 0; i < path->length; i++)
                fprintf(stream, "  [%2u] %s\n", i, view_text(view, path->steps[path->length - 1 - i]));
            fputc('\n', stream);
        }
        free(title);
        free_stacks(&stacks);
    }
}

struct tree {
    FILE *stream;
    const struct view *view;
    const struct stacks_of_event *stacks;
    bool sums_weights;
};

/* The sorted paths that share a call. Those that end with it come first. */
struct call {
    const struct path *first, *end;
    uint64_t self, total;
};

static uint64_t value_of(const struct tree *tree, const struct profile_value *value)
{
    return tree->sums_weights ? value->weight : value->samples;
}

static void put_escaped(FILE *stream, const char *text)
{
    for (; *text; text++) {
        if (strchr("<>&", *text))
            fprintf(stream, "&#%d;", *text);
        else
            fputc(*text, stream);
    }
}

static int compare_calls(const void *a, const void *b)
{
    const struct call *left = a, *right = b;
    return left->total != right->total ? (left->total < right->total) - (left->total > right->total)
                                       : (left->first > right->first) - (left->first < right->first);
}

static void put_callees(const struct tree *tree, const struct path *first, const struct path *end,
                        uint32_t depth)
{
    uint64_t whole = value_of(tree, &tree->stacks->total);
    VECTOR(struct call) calls = {0};

    for (const struct path *path = first; path < end && depth < DEEPEST_CALL; path++) {
        if (path->length == depth)
            continue;
        if (!calls.count || calls.items[calls.count - 1].first->steps[depth] != path->steps[depth])
            vector_push(&calls, (struct call){.first = path});
        struct call *call = &calls.items[calls.count - 1];
        uint64_t value = value_of(tree, &tree->stacks->values.items[path->id - 1]);
        *call = (struct call){call->first, path + 1, call->self + (path->length == depth + 1 ? value : 0),
                              call->total + value};
    }
    vector_sort(&calls, compare_calls);
    vector_for_each (call, &calls) {
        if (call->total < whole / SMALLEST_SHARE)
            break;
        fprintf(tree->stream, "<details%s%s><summary>[%u] %.2f%% %" PRIu64 " self: %.2f%% %" PRIu64 " <b>",
                call->total >= whole / 10 ? " open" : "", call->self == call->total ? " class=leaf" : "",
                depth, percent_of(call->total, whole), call->total, percent_of(call->self, whole),
                call->self);
        put_escaped(tree->stream, view_text(tree->view, call->first->steps[depth]));
        fputs("</b></summary>\n", tree->stream);
        put_callees(tree, call->first, call->end, depth + 1);
        fputs("</details>", tree->stream);
    }
    vector_free(&calls);
}

void write_tree(FILE *stream, struct view *view)
{
    fputs("<!doctype html><meta charset=utf-8><meta name=color-scheme content=\"light dark\"><title>Call "
          "tree</title>\n"
          "<style>body{font:13px/1.6 monospace;white-space:nowrap}details details{margin-left:1em}"
          "summary{cursor:pointer}.leaf>summary{list-style:disc inside;cursor:auto}</style>\n",
          stream);
    for (uint32_t event = 0; event < view->profile->facts.events.count; event++) {
        const struct event_spec *spec = &view->profile->facts.events.items[event];
        struct stacks_of_event stacks = {0};
        struct tree tree = {stream, view, &stacks, view_sums_weights(view, spec)};
        char *title = describe_profile(view->profile, spec);

        collect(view, event, &stacks);
        fputs("<h3>", stream);
        put_escaped(stream, title);
        fprintf(stream, ": %" PRIu64 " %s</h3>\n", value_of(&tree, &stacks.total),
                tree.sums_weights ? unit_name(spec->unit) : "samples");
        if (stacks.values.count)
            put_callees(&tree, stacks.paths.sorted.items, stacks.paths.sorted.items + stacks.values.count, 0);
        free(title);
        free_stacks(&stacks);
    }
}
