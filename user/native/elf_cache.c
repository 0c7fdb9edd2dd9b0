#include "native/elf_cache.h"

#include <sys/stat.h>
#include <unistd.h>

#include "native/image.h"

/* Identifies a file by what fstat says of it. The target cannot forge any of these values. */
struct identity {
    uint64_t device, inode, size, seconds, nanoseconds;
};

struct cached_library {
    struct library *library;
    size_t users;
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

static bool can_share(const struct cached_library *entry, const struct cached_library *wanted)
{
    if (!wanted->file.inode || memcmp(&entry->file, &wanted->file, sizeof(wanted->file)) != 0)
        return false;
    return !library_has_sought_debug_info(entry->library) ||
           memcmp(&entry->root, &wanted->root, sizeof(wanted->root)) == 0;
}

struct library *elf_cache_acquire(struct elf_cache *elf_cache, const struct arch *arch,
                                  struct process *process, const struct mapping *mapping)
{
    int fd = image_open_file(process, mapping);
    struct cached_library wanted = {.users = 1, .file = identify(fd), .root = identify(process->root_dir)};

    vector_for_each (entry, &elf_cache->entries) {
        if (can_share(entry, &wanted)) {
            close(fd);
            entry->users++;
            return entry->library;
        }
    }
    wanted.library = library_open(arch, process, mapping, fd);
    if (wanted.library)
        vector_push(&elf_cache->entries, wanted);
    return wanted.library;
}

void elf_cache_release(struct elf_cache *elf_cache, struct library *library)
{
    vector_for_each (entry, &elf_cache->entries) {
        if (entry->library == library && !--entry->users) {
            library_close(library);
            *entry = elf_cache->entries.items[--elf_cache->entries.count];
            break;
        }
    }
    if (!elf_cache->entries.count)
        vector_free(&elf_cache->entries);
}
