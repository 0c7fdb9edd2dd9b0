/* Targets often map the same libraries, whose symbols are costly to parse and to hold. This cache shares each
 * open library between them, by the file's identity and with a count of users. A library for which separate
 * debug info was sought is shared only by targets with the same root directory. A zeroed struct is an empty
 * cache. */
#pragma once

#include "native/library.h"

struct elf_cache {
    VECTOR(struct cached_library) entries;
};

/* Returns NULL if the mapping is no ELF image for `arch`. */
struct library *elf_cache_acquire(struct elf_cache *elf_cache, const struct arch *arch,
                                  struct process *process, const struct mapping *mapping);
void elf_cache_release(struct elf_cache *elf_cache, struct library *library);
