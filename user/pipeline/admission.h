/* Opens a process for profiling, or says in one line why not and what to do. */
#pragma once

#include "pipeline/subject.h"

struct subject *admit_process(pid_t pid, struct profile *profile, const struct subject_options *options);
/* The same for a process that must be a JVM. One that has only just been started gets a moment to become one.
 */
struct subject *admit_jvm(pid_t pid, struct profile *profile, const struct subject_options *options);
/* Returns a negative errno. */
int admission_refuse_jvm(pid_t pid, const char *problem);
