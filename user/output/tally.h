/* Self and total values by label. All zeros is an empty one. */
#pragma once

#include "output/view.h"

struct count {
    label_id label;
    uint64_t self, total;
    size_t counted_in; /* the entry, plus one: a recursive method counts once in a stack */
};

struct tally {
    VECTOR(struct count) counts; /* by label, until they are sorted */
    uint64_t total;
};

struct count *tally_at(struct tally *tally, label_id label);
/* Counts an entry for one label. */
void tally_add(struct tally *tally, label_id label, size_t entry, uint64_t value, bool is_self);
/* The frame that a stack's self value goes to. Every wait ends in the scheduler, so there it is the innermost
 * Java method. It is never a class. */
size_t tally_find_leaf(const struct view *view, size_t entry, const frame_list *frames);
/* Counts an entry for all of its frames, which view_stack has given. */
void tally_add_stack(struct tally *tally, const struct view *view, size_t entry, const frame_list *frames);
/* Largest first. Drops the labels that have no value. */
void tally_sort(struct tally *tally, bool by_total);
void tally_free(struct tally *tally);

static inline double tally_percent(const struct tally *tally, uint64_t value)
{
    return tally->total ? 100.0 * (double)value / (double)tally->total : 0;
}
