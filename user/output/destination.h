/* Where an output goes. A file appears whole or not at all. */
#pragma once

#include <sys/types.h>

#include "output/writers.h"

struct owner {
    uid_t uid; /* -1, like gid, leaves a file to hotwalk's own user */
    gid_t gid;
};

struct destination {
    char *path;
    writer *write;
    int directory; /* held from the start, so that nobody can lead the path elsewhere meanwhile */
    int stream;    /* standard output, a pipe or a device, which is written in place; else -1 */
};

/* Checks that the path can be written, and leaves nothing behind. Both report their failures. */
int destination_open(struct destination *destination, const char *path, writer *write);
int destination_write(const struct destination *destination, const struct view *view, struct owner owner);
void destination_close(struct destination *destination);
