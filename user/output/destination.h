/* hotwalk often runs as root and writes where other users can, and a reader must never see half a profile. So
 * a file is written under a temporary name and then renamed, which makes it appear whole or not at all. Its
 * directory is opened once, and other users' symbolic links are not followed. Standard output, pipes and
 * devices are written in place. */
#pragma once

#include <sys/types.h>

#include "output/writers.h"

struct owner {
    uid_t uid; /* -1, like gid, leaves a file to hotwalk's own user */
    gid_t gid;
};

struct destination {
    char *path;
    const struct format *format;
    struct owner owner;
    int directory; /* held from the start, so that nobody can lead the path elsewhere meanwhile */
    int stream;    /* standard output, a pipe or a device, which is written in place; else -1 */
    int file;      /* of a chunked format, once it has appeared; else -1 */
};

/* Checks that the path can be written, and leaves nothing behind. Both report their failures. */
int destination_open(struct destination *destination, const char *path, const struct format *format,
                     struct owner owner);
/* The next write makes a new file, of this name in the same directory. */
void destination_rename(struct destination *destination, const char *name);
/* A chunked format may be written again, and its file then grows by a whole chunk or not at all. */
int destination_write(struct destination *destination, struct view *view);
void destination_close(struct destination *destination);
