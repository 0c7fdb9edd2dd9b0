/* From the names on the command line to pids. */
#pragma once

#include "cli/options.h"
#include "target/discover.h"

/* Reports a name that fits no JVM, or several, and returns a negative errno. */
int targets_resolve_one(const char *target, pid_list *pids);
int targets_resolve(const struct record_options *options, pid_list *pids);
/* What to call the recording, for the caller to free. It holds no arguments, which may be secret. */
char *targets_describe(const struct record_options *options, const pid_list *pids);
