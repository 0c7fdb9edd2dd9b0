/* `top` is a live view of the hottest methods and threads. It takes a profile from the recording every
 * second, and shows the last TOP_WINDOW_SECONDS of them merged. */
#pragma once

#include "analysis/view.h"
#include "record/recording.h"

enum { TOP_WINDOW_SECONDS = 10 };

/* Runs until the user quits, the targets are gone, `signal_fd` is readable or the time is `end`. */
void top_run(struct recording *recording, struct profile *profile, const struct view_options *options,
             uint64_t end, int signal_fd);
