/* The option -i can be given several times, and does not say which event it is for. This module matches each
 * value to the events by its unit, and gives a bare number to the first event that it suits. Each function
 * exits on wrong usage. */
#pragma once

#include "cli/options.h"

void intervals_apply(struct sampling_options *options);
/* Refuses a time from -i that is longer than `length`. For the message, `what` names that length, and `cure`
 * is further advice or empty. */
void intervals_require_within(const struct sampling_options *options, uint64_t length, const char *what,
                              const char *cure);
