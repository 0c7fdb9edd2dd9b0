/* A command can write one profile to several files in different formats. This module opens them all
 * beforehand, so that a bad path is reported early, tells what their formats need to have recorded, and
 * writes them. A zeroed struct has no outputs. */
#pragma once

#include "cli/options.h"
#include "output/destination.h"

struct outputs {
    VECTOR(struct destination) destinations;
    bool has_failed;
};

enum output_kind { OUTPUT_CHUNKED = 1, OUTPUT_WHOLE = 2, OUTPUT_ALL = OUTPUT_CHUNKED | OUTPUT_WHOLE };

/* What a set of outputs needs: each member is true if any of them needs it. */
struct output_needs {
    bool is_wanted, has_stacks, has_threads, has_times;
};

/* Reports a path that cannot be written, and returns a negative errno. `pid` takes the place of %p. */
int outputs_add(struct outputs *outputs, const char *pattern, const struct format *format, pid_t pid);
struct output_needs outputs_needs(const struct outputs *outputs, enum output_kind kind);
/* An output that fails is reported, and the others are still written. */
void outputs_write(struct outputs *outputs, enum output_kind kind, struct profile *profile,
                   const struct view_options *options);
/* Says why the filters or the events have left nothing to write, unless a summary will. */
void outputs_explain_emptiness(const struct outputs *outputs, struct profile *profile,
                               const struct view_options *options);
void outputs_close(struct outputs *outputs);
