/* From the names on the command line to pids. */
#pragma once

#include "cli/options.h"
#include "target/discover.h"

/* Reports a name that fits no JVM, or several, and returns a negative errno. */
int targets_resolve_one(const char *target, pid_list *pids);
int targets_resolve(const struct sampling_options *options, pid_list *pids);
