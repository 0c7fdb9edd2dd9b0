/* Native code describes how to unwind it with the call frame information (CFI) in .eh_frame. This module has
 * libdw find the entry for an address, and translates it into a rule (arch/rule.h). The file is untrusted, so
 * each lookup is limited in memory and checked for the time that it took. */
#pragma once

#include <elfutils/libdw.h>

#include "native/natives.h"

/* Signal frames give UNWIND_UNKNOWN, because arch/ recognises them with or without a table. A table that
 * proves too costly is abandoned, and `*cfi` becomes NULL. */
enum native_unwind cfi_find_rule(const struct arch *arch, Dwarf_CFI **cfi, uint64_t address,
                                 struct rule_builder *rule);
