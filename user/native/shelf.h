/* The open libraries of all targets. A file that several of them map is parsed once. All zeros is an empty
 * one. */
#pragma once

#include "native/library.h"

struct shelf {
    VECTOR(struct shelved) entries;
};

/* Returns NULL if the mapping is no ELF image for `arch`. */
struct library *shelf_borrow(struct shelf *shelf, const struct arch *arch, struct process *process,
                             const struct mapping *mapping);
void shelf_return(struct shelf *shelf, struct library *library);
