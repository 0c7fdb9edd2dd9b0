/* Several libraries may export one name, as libc and a preloaded allocator do with malloc. The dynamic linker
 * takes the first in its list. This module reads that list, which the linker keeps for debuggers. */
#pragma once

#include "base/vector.h"
#include "process/process.h"

typedef VECTOR(uint64_t) image_list;

/* Appends the address at which each image starts, the program's first. Appends nothing for a static program.
 */
void link_order_read(struct process *process, image_list *images);
