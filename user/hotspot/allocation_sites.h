/* An allocation sample lands in the code that initialises the new object. Compiled code takes the object from
 * its TLAB and initialises it inline, with no record of which inlined methods are active there. But it first
 * branches to a runtime call for the case that the TLAB is full, and that call has a record. This module
 * finds each such branch and follows the code from there as far as the object can be incomplete, which tells
 * which allocation in the source a pc belongs to. */
#pragma once

#include "base/map.h"
#include "hotspot/blob.h"

/* A zeroed struct is an empty cache. */
struct allocation_sites {
    struct map by_compile_id;
};

/* Returns the return address of the runtime call, or 0 if no allocation leads to the pc. */
uint64_t allocation_sites_find(struct allocation_sites *sites, const struct vm *vm, struct blob *nmethod,
                               uint64_t pc);
void allocation_sites_free(struct allocation_sites *sites);
