/* Gives the values of -i to the events. Each function exits on wrong usage. */
#pragma once

#include "cli/options.h"

void intervals_apply(struct sampling_options *options);
/* Refuses a time from -i that is longer than `length`. `what` names that, and `cure` may be empty. */
void intervals_require_within(const struct sampling_options *options, uint64_t length, const char *what,
                              const char *cure);
