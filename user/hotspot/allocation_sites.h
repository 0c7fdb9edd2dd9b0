/* Tells which allocation in the source a pc is initialising.
 *
 * Compiled code takes an object from its TLAB and initialises it inline, with no record of the inlined
 * methods that it stands in. But it first branches to a call of the runtime for the case that the TLAB is
 * full, and that call has a record. This finds each such branch, and follows the code from there as far as
 * the object can be incomplete. */
#pragma once

#include "base/map.h"
#include "hotspot/blob.h"

/* All zeros is an empty one. */
struct allocation_sites {
    struct map by_compile_id;
};

/* Returns the return address of the runtime call, or 0 if no allocation leads to the pc. */
uint64_t allocation_sites_find(struct allocation_sites *sites, const struct vm *vm, struct blob *nmethod,
                               uint64_t pc);
void allocation_sites_free(struct allocation_sites *sites);
