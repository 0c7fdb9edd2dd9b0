/* The files that a command writes. All zeros has none. */
#pragma once

#include "cli/options.h"
#include "output/destination.h"

struct outputs {
    VECTOR(struct destination) destinations;
    bool has_failed;
};

enum output_kind { OUTPUT_CHUNKED = 1, OUTPUT_WHOLE = 2, OUTPUT_ALL = OUTPUT_CHUNKED | OUTPUT_WHOLE };

/* What any of some outputs shows. */
struct output_needs {
    bool is_wanted, has_stacks, has_threads, has_times;
};

/* Reports a path that cannot be written, and returns a negative errno. `pid` takes the place of %p. */
int outputs_add(struct outputs *outputs, const char *pattern, const struct format *format, pid_t pid);
struct output_needs outputs_needs(const struct outputs *outputs, enum output_kind kind);
/* One that fails is reported, and does not cost the others. */
void outputs_write(struct outputs *outputs, enum output_kind kind, struct profile *profile,
                   const struct view_options *options);
void outputs_close(struct outputs *outputs);
