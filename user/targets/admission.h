/* A process that the user has named may be gone, out of reach, or no JVM that hotwalk understands. These
 * functions open it as a target, or else say in one line why not and what to do, and return NULL. */
#pragma once

#include "targets/target.h"

struct target *admit_process(pid_t pid, struct profile *profile, const struct target_options *options);
/* The same for a process that must be a JVM. One that has only just been started gets a moment to become
 * one. */
struct target *admit_jvm(pid_t pid, struct profile *profile, const struct target_options *options);
/* Returns a negative errno. */
int admission_refuse_jvm(pid_t pid, const char *problem);
