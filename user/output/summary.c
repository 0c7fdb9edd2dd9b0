#include <inttypes.h>

#include "output/writers.h"

enum { SHOWN_ROWS = 30 };

struct tally {
    label_id label;
    uint64_t self, total;
    const struct view_row *counted_in; /* a recursive method counts once in a stack */
};

static int compare_tallies(const void *a, const void *b)
{
    const struct tally *left = a, *right = b;

    if (left->self != right->self)
        return left->self < right->self ? 1 : -1;
    if (left->total != right->total)
        return left->total < right->total ? 1 : -1;
    return (left->label > right->label) - (left->label < right->label);
}

static void print_table(FILE *stream, const struct view *view, struct tally *tallies, const char *heading)
{
    size_t count = view->kinds.count;

    qsort(tallies, count, sizeof(*tallies), compare_tallies);
    fprintf(stream, "\n%7s %7s %13s  %s\n", "self", "total", view->options->sums_weights ? "ns" : "samples",
            heading);
    for (const struct tally *tally = tallies;
         tally < tallies + count && tally < tallies + SHOWN_ROWS && tally->self; tally++)
        fprintf(
            stream, "%6.2f%% %6.2f%% %13" PRIu64 "  %s\n", 100.0 * (double)tally->self / (double)view->total,
            100.0 * (double)tally->total / (double)view->total, tally->self, view_label(view, tally->label));
}

static void count(struct tally *tallies, const struct view_row *row, size_t depth, bool is_self)
{
    struct tally *tally = &tallies[row->labels[depth]];

    tally->label = row->labels[depth];
    tally->self += is_self ? row->value : 0;
    tally->total += tally->counted_in == row ? 0 : row->value;
    tally->counted_in = row;
}

/* Every thread that waits ends in the scheduler, so there the innermost Java method says more. */
static size_t find_leaf(const struct view *view, const struct view_row *row)
{
    for (size_t depth = row->depth; event_follows_switches(view->profile->facts.event) && depth--;)
        if (frame_kind_is_java(view->kinds.items[row->labels[depth]]))
            return depth;
    return row->depth - 1;
}

void write_summary(FILE *stream, const struct view *view)
{
    const struct profile_facts *facts = &view->profile->facts;
    char *title = describe_profile(view->profile), *timing = describe_timing(facts),
         *quality = describe_quality(facts);
    struct tally *methods = alloc_zeroed(view->kinds.count, sizeof(*methods));
    struct tally *threads = alloc_zeroed(view->kinds.count, sizeof(*threads));

    fprintf(stream, "%s: %s\n%s\n", title, timing, quality);
    vector_for_each (row, &view->rows) {
        size_t leaf = find_leaf(view, row);
        for (size_t depth = 0; depth < row->depth; depth++)
            count(methods, row, depth, depth == leaf);
        count(threads, row, 0, true);
    }
    if (view->total)
        print_table(stream, view, methods, "method");
    if (view->total && view->options->by_thread)
        print_table(stream, view, threads, "thread");
    free(methods);
    free(threads);
    free(title);
    free(timing);
    free(quality);
}
