#include "output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"

enum { TEMPORARY_NAME_SIZE = 32, WRITE_BUFFER_SIZE = 1 << 16 };

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static int create_temporary(int directory, char name[TEMPORARY_NAME_SIZE])
{
    uint64_t unique = 0;

    if (getrandom(&unique, sizeof(unique), GRND_INSECURE) < 0)
        return -1;
    snprintf(name, TEMPORARY_NAME_SIZE, ".hotwalk-%016" PRIx64, unique);
    return openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

/* Another user may have planted a link to a file that only root can write, so links are replaced and not
 * followed. The exception is one of root's that leads to a stream or to standard output, like /dev/stdout. */
static bool is_stream(int directory, const char *name, const struct stat *entry)
{
    struct stat target, output;

    if (!S_ISLNK(entry->st_mode))
        return !S_ISREG(entry->st_mode);
    return entry->st_uid == 0 && fstatat(directory, name, &target, 0) == 0 &&
           (!S_ISREG(target.st_mode) || (fstat(STDOUT_FILENO, &output) == 0 &&
                                         output.st_dev == target.st_dev && output.st_ino == target.st_ino));
}

/* Returns 0, or -1 with errno set. */
static int open_target(struct destination *destination)
{
    const char *name = file_name(destination->path);
    char temporary[TEMPORARY_NAME_SIZE];
    struct stat entry;

    if (!*name)
        return errno = EISDIR, -1;
    bool exists = fstatat(destination->directory, name, &entry, AT_SYMLINK_NOFOLLOW) == 0;
    if (!exists && errno != ENOENT)
        return -1;
    if (exists && is_stream(destination->directory, name, &entry)) {
        int flags = O_WRONLY | O_APPEND | O_CLOEXEC | (S_ISLNK(entry.st_mode) ? 0 : O_NOFOLLOW);
        destination->stream = openat(destination->directory, name, flags);
        return destination->stream < 0 ? -1 : 0;
    }

    int fd = create_temporary(destination->directory, temporary);
    if (fd < 0)
        return -1;
    close(fd);
    return unlinkat(destination->directory, temporary, 0);
}

int destination_open(struct destination *destination, const char *path, writer *write)
{
    *destination = (struct destination){alloc_printf("%s", path), write, -1, -1};
    if (strcmp(path, "-") == 0) {
        destination->stream = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
        return destination->stream < 0 ? log_failure(EBADF, "standard output is closed; name a file with -f")
                                       : 0;
    }

    char *directory = alloc_printf("%.*s.", (int)(file_name(path) - path), path);
    destination->directory = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    free(directory);
    if (destination->directory >= 0 && open_target(destination) == 0)
        return 0;
    int error = errno;
    return log_failure(error, "cannot write %s: %s; name a file in a directory that exists and is writable",
                       path, strerror(error));
}

/* Takes the descriptor. Returns 0, or -1 with errno set. */
static int write_to(int fd, writer *write, const struct view *view)
{
    FILE *stream = fd < 0 ? NULL : fdopen(fd, "w");

    if (!stream)
        return -1;
    setvbuf(stream, NULL, _IOFBF, WRITE_BUFFER_SIZE);
    write(stream, view);
    int error = fflush(stream) || ferror(stream) ? errno : 0;
    if (fclose(stream))
        return -1;
    errno = error;
    return error ? -1 : 0;
}

static int replace_file(const struct destination *destination, const struct view *view, struct owner owner)
{
    char temporary[TEMPORARY_NAME_SIZE];
    int fd = create_temporary(destination->directory, temporary);

    if (fd < 0)
        return -1;
    /* A file system without owners refuses this, and the profile is wanted all the same. */
    if (fchown(fd, owner.uid, owner.gid))
        errno = 0;
    if (write_to(fd, destination->write, view) == 0 &&
        renameat(destination->directory, temporary, destination->directory, file_name(destination->path)) ==
            0)
        return 0;
    int error = errno;
    unlinkat(destination->directory, temporary, 0);
    return errno = error, -1;
}

int destination_write(const struct destination *destination, const struct view *view, struct owner owner)
{
    if ((destination->stream < 0 ? replace_file(destination, view, owner)
                                 : write_to(dup(destination->stream), destination->write, view)) == 0)
        return 0;
    int error = errno;
    return log_failure(error, "cannot write %s: %s",
                       strcmp(destination->path, "-") == 0 ? "to standard output" : destination->path,
                       strerror(error));
}

void destination_close(struct destination *destination)
{
    if (destination->directory >= 0)
        close(destination->directory);
    if (destination->stream >= 0)
        close(destination->stream);
    free(destination->path);
}
