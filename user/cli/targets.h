/* A target on the command line is a pid, or the name of a main class or jar. This module turns each into a
 * pid, by searching the running JVMs if it is a name. */
#pragma once

#include "cli/options.h"
#include "process/discover.h"

/* Reports a name that fits no JVM, or several, and returns a negative errno. */
int targets_resolve_one(const char *target, pid_list *pids);
int targets_resolve(const struct sampling_options *options, pid_list *pids);
