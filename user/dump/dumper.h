/* The JVM's own thread dump needs a safepoint, which a stuck JVM never reaches. This one is a wall-clock
 * recording that lasts until it has seen each thread once: those asleep by a scan, and those that run by the
 * timer. */
#pragma once

#include <sys/types.h>

#include "profile/thread_dump.h"

/* The dump's names go into the profile. Reports its failures. */
int dumper_take(pid_t pid, struct profile *profile, struct thread_dump *dump);
