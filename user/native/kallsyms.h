/* Names for kernel addresses. */
#pragma once

#include "intern/names.h"

struct kallsyms;

/* Call this with full privileges: the kernel decides at open whether to show addresses. The file is read when
 * the first name is wanted. */
struct kallsyms *kallsyms_open(struct names *names);
void kallsyms_close(struct kallsyms *kallsyms);
frame_id kallsyms_frame(struct kallsyms *kallsyms, uint64_t address);
