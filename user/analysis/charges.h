/* A person can change only their own code. So each stack is charged to the innermost method that is the
 * application's, with all the library code under it. This module sums those charges, and finds for each
 * method the line and the call that have most of them. All zeros has none. */
#pragma once

#include "analysis/roles.h"
#include "analysis/tally.h"

struct charges {
    struct tally methods; /* by name; a method's self value is its charge */
    struct pool details;
    VECTOR(uint64_t) detail_values;
};

/* For a stack that has an own frame. */
void charges_add(struct charges *charges, struct roles *roles, size_t entry, const frame_list *frames,
                 size_t own, uint64_t value);
/* What a stack's own frame has called: the nearest Java method that is not generated, or 0. */
text_id charges_find_callee(const struct view *view, const frame_list *frames, size_t own);
/* Sets "file", "line" and "callee" of a method's row to those with the largest charge. */
void charges_describe(const struct charges *charges, const struct view *view, text_id method, json_t *row);
void charges_free(struct charges *charges);
