/* Frames for kernel addresses. Reading the kernel's symbols takes longer than samples can wait, so the frames
 * get their names afterwards. */
#pragma once

#include "intern/names.h"

struct kallsyms;

/* Call this with full privileges: the kernel decides at open whether to show addresses. */
struct kallsyms *kallsyms_open(struct names *names);
void kallsyms_close(struct kallsyms *kallsyms);
frame_id kallsyms_frame(struct kallsyms *kallsyms, uint64_t address);
/* For when the names have been emptied. */
void kallsyms_forget_frames(struct kallsyms *kallsyms);
/* Names the frames that were made since the last call. */
void kallsyms_name_frames(struct kallsyms *kallsyms);
