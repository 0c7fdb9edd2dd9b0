/* Frames and threads as text. Each function returns a string for the caller to free, which is valid UTF-8 and
 * holds no control character or semicolon. */
#pragma once

#include "profile/profile.h"

/* Without the line and the kind. */
char *label_name(const struct names *names, const struct frame *frame);
char *label_decorate(const char *name, const struct frame *frame, bool with_line, bool with_kind);
char *label_thread(const struct profile *profile, thread_id thread);
char *label_state(struct thread_state state);
char *label_process(const struct profile *profile, process_id process);
char *label_event(const struct event *event);
