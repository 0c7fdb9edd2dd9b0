#include "native/shelf.h"

#include <sys/stat.h>
#include <unistd.h>

#include "native/image.h"

/* What the kernel says of a file. Nothing in it is the target's to choose. */
struct identity {
    uint64_t device, inode, size, seconds, nanoseconds;
};

struct shelved {
    struct library *library;
    size_t borrowers;
    struct identity file;
    /* Debug info comes from inside the target's root, and must not name the code of a target with another. */
    struct identity root;
};

static struct identity identify(int fd)
{
    struct stat status;

    if (fd < 0 || fstat(fd, &status))
        return (struct identity){0};
    if (S_ISDIR(status.st_mode))
        return (struct identity){.device = status.st_dev, .inode = status.st_ino};
    return (struct identity){status.st_dev, status.st_ino, (uint64_t)status.st_size,
                             (uint64_t)status.st_ctim.tv_sec, (uint64_t)status.st_ctim.tv_nsec};
}

struct library *shelf_borrow(struct shelf *shelf, const struct arch *arch, struct process *process,
                             const struct mapping *mapping)
{
    int fd = image_open_file(process, mapping);
    struct shelved wanted = {.borrowers = 1, .file = identify(fd), .root = identify(process->root_dir)};

    vector_for_each (entry, &shelf->entries) {
        if (wanted.file.inode && memcmp(&entry->file, &wanted.file, sizeof(wanted.file)) == 0 &&
            (!library_has_sought_debug_info(entry->library) ||
             memcmp(&entry->root, &wanted.root, sizeof(wanted.root)) == 0)) {
            close(fd);
            entry->borrowers++;
            return entry->library;
        }
    }
    wanted.library = library_open(arch, process, mapping, fd);
    if (wanted.library)
        vector_push(&shelf->entries, wanted);
    return wanted.library;
}

void shelf_return(struct shelf *shelf, struct library *library)
{
    vector_for_each (entry, &shelf->entries) {
        if (entry->library == library && !--entry->borrowers) {
            library_close(library);
            *entry = shelf->entries.items[--shelf->entries.count];
            break;
        }
    }
    if (!shelf->entries.count)
        vector_free(&shelf->entries);
}
