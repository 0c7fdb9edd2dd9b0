/* Turns .eh_frame into rules. */
#pragma once

#include <elfutils/libdw.h>

#include "native/natives.h"

/* Signal frames are UNWIND_UNKNOWN: arch/ knows them, with or without a table. A table that
 * proves too costly is given up, and `*cfi` becomes NULL. */
enum native_unwind cfi_find_rule(const struct arch *arch, Dwarf_CFI **cfi, uint64_t address,
                                 struct rule_builder *rule);
