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

/* Gives an empty name for an address that has none, and NULL to have it looked up in /proc/kallsyms, which
 * takes 50 ms to read. */
typedef const char *kernel_namer(void *context, uint64_t address);
/* Names the frames that were made since the last call. */
void kallsyms_name_frames(struct kallsyms *kallsyms, kernel_namer *ask, void *context);
