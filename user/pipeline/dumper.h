/* Takes a thread dump: a wall-clock recording that lasts until it has seen each thread once. */
#pragma once

#include <sys/types.h>

#include "profile/thread_dump.h"

/* The dump's names go into the profile. Reports its failures. */
int dumper_take(pid_t pid, struct profile *profile, struct thread_dump *dump);
