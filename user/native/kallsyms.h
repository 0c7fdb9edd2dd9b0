/* Kernel stacks arrive as addresses, and reading the kernel's symbols takes longer than samples can wait. So
 * each new address gets a frame with a placeholder name at once. The frames get their real names afterwards,
 * from a callback or from /proc/kallsyms. */
#pragma once

#include "intern/names.h"

struct kallsyms;

/* Call this with full privileges: the kernel decides at open whether to show addresses. */
struct kallsyms *kallsyms_open(struct names *names);
void kallsyms_close(struct kallsyms *kallsyms);
frame_id kallsyms_frame(struct kallsyms *kallsyms, uint64_t address);
/* Call this when the interned names have been emptied, which makes the cached frame ids invalid. */
void kallsyms_forget_frames(struct kallsyms *kallsyms);

/* Gives an empty name for an address that has none, and NULL to have it looked up in /proc/kallsyms, which
 * takes 50 ms to read. */
typedef const char *kernel_namer(void *context, uint64_t address);
/* Names the frames that were made since the last call. */
void kallsyms_name_frames(struct kallsyms *kallsyms, kernel_namer *ask, void *context);
