/* Every writer must honour the same options: which frames to keep, how to spell them, and which stacks to
 * filter out. A view applies those to a profile, one entry at a time, and works out each frame's text only
 * once. */
#pragma once

#include "profile/labels.h"

typedef VECTOR(const char *) pattern_list;

/* What the two sides of a comparison are divided by */
enum basis { BASIS_UNSET, BASIS_TOTALS, BASIS_RATES, BASIS_SHARES };

struct view_options {
    bool by_label[LABEL_KINDS]; /* which labels become frames at the root */
    bool with_kinds, with_lines, with_all_frames;
    bool sums_weights;
    bool drops_short_waits; /* the recording did, which can be why an event is empty */
    bool is_comparison;     /* the profile's two events are an old and a new measurement of one thing */
    enum basis basis;
    uint64_t durations[2]; /* of those two; 0 if it is not known */
    pattern_list included, excluded, threads;
    struct packages application; /* as the user has named them */
    unsigned chunk;              /* how many have gone into the same file before */
};

typedef uint32_t text_id;
typedef VECTOR(text_id) text_list;

/* The text is valid UTF-8, without control characters or semicolons. */
struct shown {
    text_id text; /* 0 until it is worked out */
    text_id name; /* the same without the line and the kind of a Java frame */
    uint16_t line;
    uint8_t kind;
    bool is_plumbing : 1, is_probe : 1, is_included : 1, is_excluded : 1;
    bool is_chosen_thread : 1;
    bool is_generated : 1; /* a Java method without a source, such as a lambda's class has */
};

struct view {
    const struct profile *profile;
    const struct view_options *options;
    struct pool texts;
    struct shown *frames;
    struct shown events[MAX_EVENTS];
    VECTOR(struct shown) labels[LABEL_KINDS]; /* by value */
    frame_id run_queue;
    frame_list expanded;
};

/* The profile gains a name or two, and must then stay as it is. */
void view_open(struct view *view, struct profile *profile, const struct view_options *options);
void view_close(struct view *view);

/* Gives the entry's frames, leaf first. Returns false if the filters drop it. */
bool view_stack(struct view *view, size_t entry, frame_list *frames);
enum { VIEW_MAX_ROOTS = 1 + LABEL_KINDS };
/* Whether the first of the roots names the event. */
bool view_has_event_root(const struct view *view, uint32_t event);
/* Gives what formats without labels put under the entry's stack, root first, and returns how many. */
size_t view_roots(struct view *view, size_t entry, struct shown roots[VIEW_MAX_ROOTS]);
/* One of an entry's labels as a frame; all zeros if it does not have that one. */
struct shown view_label(struct view *view, size_t entry, enum label_kind kind);

/* Whether the name is one that the options' patterns for threads choose, or there are none. */
bool view_chooses_thread(const struct view_options *options, const char *name);

static inline bool view_needs_threads(const struct view_options *options)
{
    return options->by_label[LABEL_THREAD] || options->threads.count;
}

static inline bool view_has_filters(const struct view_options *options)
{
    return options->included.count || options->excluded.count || options->threads.count;
}

/* Only for the frames that view_stack has given. */
static inline const struct shown *view_frame(const struct view *view, frame_id frame)
{
    return &view->frames[frame];
}

static inline const char *view_text(const struct view *view, text_id text)
{
    return pool_bytes(&view->texts, text);
}

static inline bool view_sums_weights(const struct view *view, const struct event_spec *event)
{
    return view->options->sums_weights || event->traits->is_duration;
}

static inline uint64_t view_value(const struct view *view, size_t entry)
{
    const struct profile_value *value = &view->profile->values.items[entry];
    return view_sums_weights(view, profile_event_of(view->profile, profile_key_at(view->profile, entry)))
               ? value->weight
               : value->samples;
}
