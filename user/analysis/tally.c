#include "analysis/tally.h"

struct count *tally_at(struct tally *tally, text_id text)
{
    while (tally->counts.count <= text)
        vector_push(&tally->counts, (struct count){.text = (text_id)tally->counts.count});
    return &tally->counts.items[text];
}

void tally_add(struct tally *tally, text_id text, size_t entry, uint64_t value, bool is_self)
{
    struct count *count = tally_at(tally, text);

    count->self += is_self ? value : 0;
    count->total += count->counted_in == entry + 1 ? 0 : value;
    count->counted_in = entry + 1;
    tally->total += is_self ? value : 0;
}

size_t tally_find_leaf(const struct view *view, size_t entry, const frame_list *frames)
{
    const struct event_spec *event = profile_event_of(view->profile, profile_key_at(view->profile, entry));

    for (size_t i = 0; event->traits->includes_waiting && i < frames->count; i++)
        if (frame_kind_is_java(view_frame(view, frames->items[i])->kind))
            return i;
    return frames->count > 1 && view_frame(view, frames->items[0])->kind == FRAME_CLASS;
}

void tally_add_stack(struct tally *tally, const struct view *view, size_t entry, const frame_list *frames,
                     uint64_t value)
{
    size_t leaf = tally_find_leaf(view, entry, frames);

    for (size_t i = leaf; i < frames->count; i++)
        tally_add(tally, view_frame(view, frames->items[i])->text, entry, value, i == leaf);
}

static int compare_counts(const void *a, const void *b, void *by_total)
{
    const struct count *left = a, *right = b;

    if (left->self != right->self && (!by_total || left->total == right->total))
        return left->self < right->self ? 1 : -1;
    if (left->total != right->total)
        return left->total < right->total ? 1 : -1;
    return (left->text > right->text) - (left->text < right->text);
}

void tally_sort(struct tally *tally, bool by_total)
{
    size_t kept = 0;

    vector_for_each (count, &tally->counts)
        if (count->total)
            tally->counts.items[kept++] = *count;
    if ((tally->counts.count = kept))
        qsort_r(tally->counts.items, kept, sizeof(struct count), compare_counts, by_total ? tally : NULL);
}

void tally_free(struct tally *tally)
{
    vector_free(&tally->counts);
    tally->total = 0;
}
