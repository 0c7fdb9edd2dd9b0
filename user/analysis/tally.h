/* A table of the hottest methods needs each one's self value, and its total with its callees. A tally adds
 * both up by text, and counts a recursive method once in each stack. A zeroed struct is an empty tally. */
#pragma once

#include "analysis/view.h"

struct count {
    text_id text;
    uint64_t self, total;
    size_t counted_in; /* the entry, plus one: a recursive method counts once in a stack */
};

struct tally {
    VECTOR(struct count) counts; /* by text, until they are sorted */
    uint64_t total;
};

struct count *tally_at(struct tally *tally, text_id text);
/* Counts an entry for one text. */
void tally_add(struct tally *tally, text_id text, size_t entry, uint64_t value, bool is_self);
/* The frame that a stack's self value goes to. Every wait ends in the scheduler, so there it is the innermost
 * Java method. It is never a class. */
size_t tally_find_leaf(const struct view *view, size_t entry, const frame_list *frames);
/* Counts an entry for all of its frames, which view_stack has given. */
void tally_add_stack(struct tally *tally, const struct view *view, size_t entry, const frame_list *frames,
                     uint64_t value);
/* Largest first. Drops the labels that have no value. */
void tally_sort(struct tally *tally, bool by_total);
void tally_free(struct tally *tally);

static inline double tally_percent(const struct tally *tally, uint64_t value)
{
    return tally->total ? 100.0 * (double)value / (double)tally->total : 0;
}
