/* The path of a mapped library may lie in a container, or the file may have been deleted or replaced since.
 * This module opens the file that is really mapped, or rebuilds the ELF image from the target's memory where
 * there is none. It also finds separate debug info inside the target's root, by build id or debug link. */
#pragma once

#include <libelf.h>

#include "process/mappings.h"

/* Opens the very file that is mapped, or returns -1. */
int image_open_file(const struct process *process, const struct mapping *mapping);
/* Rebuilds the loaded part of the file from memory. Returns bytes for the caller to free, or NULL. */
char *image_copy_from_memory(struct memory *memory, const struct mapping *mapping, size_t *size);
/* Looks inside the target's root for debug info that matches `elf`. Returns a descriptor or -1. */
int image_open_debug_info(const struct process *process, const char *path, Elf *elf);
/* Whether the string table that libdwfl has read from `elf` to `table` ends in a NUL. Before 0.194 it checks
 * only where a symbol's name begins. */
bool image_names_are_terminated(Elf *elf, const char *table);
