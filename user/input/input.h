/* `report` and `diff` read profiles that hotwalk or another tool has written, which may be compressed,
 * damaged or hostile. This loads a file, tells its format from its first bytes, and adds it to a profile
 * within fixed limits. */
#pragma once

#include "profile/profile.h"

enum { INPUT_MAX_DEPTH = 1 << 20 };
#define INPUT_MAX_TOTAL (UINT64_C(1) << 62)

/* A file's bytes, decompressed. */
struct input {
    const char *name; /* for messages */
    VECTOR(char) bytes;

    /* For a collapsed file. The caller may set these before input_read. */
    bool has_two_sides; /* each line has a value for the event "old" and one for "new" */
    bool (*is_event)(const void *context, const char *name); /* for names that events/table.h does not know */
    const void *context;
};

/* Each reports what is wrong, and returns a negative errno. */

/* "-" is standard input. Only input_free may follow a failure. */
int input_load(struct input *input, const char *path);
/* Decompresses what is in memory. */
int input_unpack(struct input *input, const char *name, const void *bytes, size_t size);
bool input_is_text(const struct input *input);
/* Adds to the profile. A line of a collapsed file counts for the event that its root frame names, or else for
 * the first event of the pprof files, one of which must then have been read before it. */
int input_read(struct input *input, struct profile *profile);
void input_free(struct input *input);

int read_collapsed(const struct input *input, struct profile *profile);
int read_pprof(const struct input *input, struct profile *profile);

/* A frame from its text, which may end in a line and a kind. Without a kind, that is guessed from the
 * name. */
struct frame input_parse_frame(struct names *names, const char *text, size_t length);
