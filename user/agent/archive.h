/* An agent that writes a file for each period would fill the disk in time. The archive names each file after
 * its period's start, and deletes the oldest ones when together they exceed a size. It counts the files of
 * earlier runs too, but never deletes the newest file or one whose name is not of its own pattern. */
#pragma once

#include "output/destination.h"

struct archive_options {
    const char *directory; /* NULL: no files */
    const struct format *format;
    uint64_t max_size;
    struct owner owner;
};

struct archive {
    const struct archive_options *options;
    struct destination destination;
    VECTOR(struct archived) files; /* oldest first */
    uint64_t size;
};

/* Both report their failures, and return a negative errno. */
int archive_open(struct archive *archive, const struct archive_options *options);
int archive_write(struct archive *archive, struct view *view);
/* Also accepts a zeroed archive that was never opened. */
void archive_close(struct archive *archive);
