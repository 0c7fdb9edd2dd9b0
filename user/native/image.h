/* Gets at the ELF image behind a mapping, and at its separate debug info. */
#pragma once

#include <libelf.h>

#include "target/mappings.h"

/* Opens the very file that is mapped, or returns -1. */
int image_open_file(const struct process *process, const struct mapping *mapping);
/* Rebuilds the loaded part of the file from memory. Returns bytes for the caller to free, or NULL. */
char *image_copy_from_memory(struct memory *memory, const struct mapping *mapping, size_t *size);
/* Looks inside the target's root for debug info that matches `elf`. Returns a descriptor or -1. */
int image_open_debug_info(const struct process *process, const char *path, Elf *elf);
/* Whether the string table that libdwfl has read from `elf` to `table` ends in a NUL. Before 0.194 it checks
 * only where a symbol's name begins. */
bool image_names_are_terminated(Elf *elf, const char *table);
