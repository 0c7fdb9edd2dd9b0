/* A directory with a file for each period, kept under a size. */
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
/* Takes all zeros too. */
void archive_close(struct archive *archive);
