/* A profile as the user asked to see it: labelled, filtered, trimmed, sorted and merged. */
#pragma once

#include "profile/profile.h"

typedef VECTOR(const char *) pattern_list;

struct view_options {
    bool by_thread, by_state, with_kinds, with_lines, with_all_frames;
    bool sums_weights;
    pattern_list included, excluded;
};

typedef uint32_t label_id;

struct view_row {
    const label_id *labels; /* root first */
    size_t depth;
    uint64_t value;
};

struct view {
    const struct profile *profile;
    const struct view_options *options;
    struct pool labels;
    VECTOR(uint8_t) kinds;        /* by label: an enum frame_kind */
    VECTOR(struct view_row) rows; /* distinct, in the order of their text */
    struct pool paths;
    uint64_t total;
};

void view_build(struct view *view, const struct profile *profile, const struct view_options *options);
void view_free(struct view *view);

static inline const char *view_label(const struct view *view, label_id label)
{
    return pool_bytes(&view->labels, label);
}
