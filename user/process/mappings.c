#include "process/mappings.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/text.h"

#define DELETED " (deleted)"

/* A line reads START-END PERMS OFFSET MAJOR:MINOR INODE PATH. Returns whether it is executable. */
static bool parse_line(char *at, struct mapping *mapping)
{
    mapping->start = strtoull(at, &at, 16);
    mapping->end = strtoull(at + 1, &at, 16);
    bool is_executable = at[3] == 'x';
    mapping->offset = strtoull(at + 5, &at, 16);
    unsigned major = (unsigned)strtoul(at, &at, 16);
    mapping->device = makedev(major, (unsigned)strtoul(at + 1, &at, 16));
    mapping->inode = strtoull(at, &at, 10);
    mapping->path = at + strspn(at, " ");
    at[strcspn(at, "\n")] = '\0';
    if (text_ends_with(at, DELETED))
        at[strlen(at) - strlen(DELETED)] = '\0';
    return is_executable;
}

int mappings_read(const struct process *process, mapping_list *mappings)
{
    FILE *file = process_open_entry(process, "maps");
    struct mapping image = {0}, mapping;
    char *line = NULL;
    size_t capacity = 0;

    if (!file)
        return -errno;
    while (getline(&line, &capacity, file) > 0) {
        bool is_executable = parse_line(line, &mapping);
        if (!mapping.inode && strcmp(mapping.path, "[vdso]") != 0)
            continue;
        /* Small files have several segments in their first page, so the image starts at the first of a file's
         * consecutive mappings. */
        if (mapping.inode != image.inode || mapping.device != image.device || mapping.offset < image.offset)
            image.image_start = mapping.start - mapping.offset;
        mapping.image_start = image.image_start;
        image = mapping;
        if (is_executable) {
            mapping.path = alloc_printf("%s", mapping.path);
            vector_push(mappings, mapping);
        }
    }
    free(line);
    fclose(file);
    return 0;
}

bool mapping_is_current(const struct process *process, const struct mapping *mapping)
{
    struct stat status;

    /* The vDSO stays until the next exec. */
    if (!mapping->inode)
        return true;
    int fd = process_open_mapped_file(process, mapping->start, mapping->end);
    if (fd < 0)
        return false;
    bool is_current = fstat(fd, &status) == 0 && status.st_ino == mapping->inode;
    close(fd);
    return is_current;
}

void mappings_free(mapping_list *mappings)
{
    vector_for_each (mapping, mappings)
        free(mapping->path);
    vector_free(mappings);
}

const char *mapping_file_name(const struct mapping *mapping)
{
    const char *slash = strrchr(mapping->path, '/');
    return slash ? slash + 1 : mapping->path;
}

/* Package managers rename a file before they delete it, so the name may have a tail. */
bool mapping_is_jvm(const struct mapping *mapping)
{
    return text_starts_with(mapping_file_name(mapping), "libjvm.so");
}
