/* A profile holds a frame as raw parts, which a target may have filled with anything. These functions spell
 * it for people. Each returns a string for the caller to free, which is valid UTF-8 and holds no control
 * character or semicolon. */
#pragma once

#include "intern/names.h"

/* Without the line and the kind. */
char *frame_text_name(const struct names *names, const struct frame *frame);
char *frame_text_decorate(const char *name, const struct frame *frame, bool with_line, bool with_kind);
