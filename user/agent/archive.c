#include "agent/archive.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"

/* Only files whose names match this pattern are ever deleted. */
#define DIGITS3 "[0-9][0-9][0-9]"
#define OWN_NAME "hotwalk-[0-9][0-9]" DIGITS3 DIGITS3 "T" DIGITS3 DIGITS3 "." DIGITS3 "Z.*"

struct archived {
    char name[48];
    uint64_t size;
};

static void note_file(struct archive *archive, const char *name)
{
    struct archived file = {0};
    struct stat status;

    if (strlen(name) >= sizeof(file.name) ||
        fstatat(archive->destination.directory, name, &status, AT_SYMLINK_NOFOLLOW) ||
        !S_ISREG(status.st_mode))
        return;
    memcpy(file.name, name, strlen(name));
    archive->size += file.size = (uint64_t)status.st_size;
    vector_push(&archive->files, file);
}

static int is_own(const struct dirent *entry)
{
    return fnmatch(OWN_NAME, entry->d_name, 0) == 0;
}

int archive_open(struct archive *archive, const struct archive_options *options)
{
    char *path = alloc_printf("%s/hotwalk-*%s", options->directory, options->format->extensions[0]);
    struct dirent **entries;

    *archive = (struct archive){.options = options};
    int error = destination_open(&archive->destination, path, options->format, options->owner);
    int count = error ? -1 : scandirat(archive->destination.directory, ".", &entries, is_own, alphasort);
    for (int i = 0; i < count; i++) {
        note_file(archive, entries[i]->d_name);
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
    free(path);
    return error;
}

/* The newest file stays, whatever its size. */
static void shrink(struct archive *archive)
{
    size_t count = 0;

    for (; count + 1 < archive->files.count && archive->size > archive->options->max_size; count++) {
        unlinkat(archive->destination.directory, archive->files.items[count].name, 0);
        archive->size -= archive->files.items[count].size;
    }
    if (count)
        memmove(archive->files.items, archive->files.items + count,
                (archive->files.count -= count) * sizeof(struct archived));
}

int archive_write(struct archive *archive, struct view *view)
{
    uint64_t start = view->profile->facts.period.start;
    time_t seconds = (time_t)(start / SECOND);
    struct tm parts;
    char date[24];

    strftime(date, sizeof(date), "%Y%m%dT%H%M%S", gmtime_r(&seconds, &parts));
    char *name = alloc_printf("hotwalk-%s.%03uZ%s", date, (unsigned)(start % SECOND / MILLISECOND),
                              archive->options->format->extensions[0]);
    destination_rename(&archive->destination, name);
    int error = destination_write(&archive->destination, view);
    if (!error)
        note_file(archive, name);
    shrink(archive);
    free(name);
    return error;
}

void archive_close(struct archive *archive)
{
    if (archive->options)
        destination_close(&archive->destination);
    vector_free(&archive->files);
}
