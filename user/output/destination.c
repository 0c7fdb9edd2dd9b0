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

static bool is_standard_output(const struct stat *file)
{
    struct stat output;

    return fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == file->st_dev &&
           output.st_ino == file->st_ino;
}

/* Another user may have planted a link to a file that only root can write, so links are replaced and not
 * followed. The exception is one of root's that leads to a stream or to standard output, like /dev/stdout. */
static bool is_stream(int directory, const char *name, const struct stat *entry)
{
    struct stat target;

    if (!S_ISLNK(entry->st_mode))
        return !S_ISREG(entry->st_mode);
    return entry->st_uid == 0 && fstatat(directory, name, &target, 0) == 0 &&
           (!S_ISREG(target.st_mode) || is_standard_output(&target));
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

/* Opens one directory of a path, and closes `parent`. Fails with EMLINK at a link that is neither root's nor
 * the user's own. */
static int open_step(int parent, const char *name, struct owner owner)
{
    struct stat entry = {0};
    bool is_link = fstatat(parent, name, &entry, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(entry.st_mode);
    bool is_planted = is_link && entry.st_uid != 0 && entry.st_uid != geteuid() && entry.st_uid != owner.uid;
    int next =
        is_planted ? -1 : openat(parent, name, O_PATH | O_DIRECTORY | O_CLOEXEC | (is_link ? 0 : O_NOFOLLOW));
    int error = is_planted ? EMLINK : errno;

    close(parent);
    return errno = error, next;
}

/* Opens the directory that holds the path's last part. Returns -1 with errno set on failure. */
static int open_directory(const char *path, struct owner owner)
{
    char *steps = alloc_printf("%.*s", (int)(file_name(path) - path), path), *rest = steps;
    int directory = open(*path == '/' ? "/" : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);

    for (const char *name; directory >= 0 && (name = strsep(&rest, "/"));)
        directory = *name ? open_step(directory, name, owner) : directory;
    free(steps);
    return directory;
}

int destination_open(struct destination *destination, const char *path, const struct format *format,
                     struct owner owner)
{
    *destination = (struct destination){alloc_printf("%s", path), format, owner, -1, -1, -1};
    if (strcmp(path, "-") == 0) {
        if (format->is_binary && isatty(STDOUT_FILENO))
            return log_failure(ENOTTY, "%s is no text for a terminal; name a file with -f", format->names[0]);
        destination->stream = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
        return destination->stream < 0 ? log_failure(EBADF, "standard output is closed; name a file with -f")
                                       : 0;
    }

    destination->directory = open_directory(path, owner);
    if (destination->directory < 0 && errno == EMLINK)
        return log_failure(
            EMLINK,
            "cannot write %s: the path leads through another user's symbolic link; give the real directory",
            path);
    if (destination->directory >= 0 && open_target(destination) == 0)
        return 0;
    int error = errno;
    return log_failure(error, "cannot write %s: %s; name a file in a directory that exists and is writable",
                       path, strerror(error));
}

void destination_rename(struct destination *destination, const char *name)
{
    char *path = alloc_printf("%.*s%s", (int)(file_name(destination->path) - destination->path),
                              destination->path, name);

    free(destination->path);
    destination->path = path;
    if (destination->file >= 0)
        close(destination->file);
    destination->file = -1;
}

/* Takes the descriptor. Returns 0, or -1 with errno set. */
static int write_to(int fd, writer *write, struct view *view)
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

static int replace_file(struct destination *destination, struct view *view)
{
    char temporary[TEMPORARY_NAME_SIZE];
    int fd = create_temporary(destination->directory, temporary);

    if (fd < 0)
        return -1;
    /* A file system without owners refuses this, and the profile is wanted all the same. */
    if (fchown(fd, destination->owner.uid, destination->owner.gid))
        errno = 0;
    int kept = destination->format->is_chunked ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
    if (write_to(fd, destination->format->write, view) == 0 &&
        renameat(destination->directory, temporary, destination->directory, file_name(destination->path)) ==
            0) {
        destination->file = kept;
        return 0;
    }
    int error = errno;
    if (kept >= 0)
        close(kept);
    unlinkat(destination->directory, temporary, 0);
    return errno = error, -1;
}

static int append_chunk(const struct destination *destination, struct view *view)
{
    off_t end = lseek(destination->file, 0, SEEK_END);

    if (write_to(dup(destination->file), destination->format->write, view) == 0)
        return 0;
    int error = errno;
    return errno = ftruncate(destination->file, end) ? errno : error, -1;
}

/* Returns 0, or -1 with errno set. */
static int write_view(struct destination *destination, struct view *view)
{
    if (destination->stream >= 0)
        return write_to(dup(destination->stream), destination->format->write, view);
    return destination->file >= 0 ? append_chunk(destination, view) : replace_file(destination, view);
}

int destination_write(struct destination *destination, struct view *view)
{
    if (write_view(destination, view) == 0)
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
    if (destination->file >= 0)
        close(destination->file);
    free(destination->path);
}
