/* A JVM records the inlined methods at every pc only while DebugNonSafepoints is set. --precise sets that
 * flag from outside, which is hotwalk's only write to a target. Recordings may overlap, so the flag stays set
 * for as long as any hotwalk process wants it. */
#pragma once

#include "hotspot/jvm.h"
#include "process/process.h"

/* All zeros holds nothing. */
struct precise {
    bool is_held;
    int lock_fd; /* -1 if other recordings cannot be told */
};

/* Leaves a flag alone that the JVM has of its own. Reports a failure. */
void precise_acquire(struct precise *precise, struct process *process, const struct jvm *jvm);
/* The last recording to do so clears the flag, unless the process has exited or runs another program. */
void precise_release(struct precise *precise, struct process *process, const struct jvm *jvm);
/* Whether a recording holds the flag now. */
bool precise_is_in_use(const struct process *process, const struct jvm *jvm);
