/* The JVM relies on its records at safepoints, so those are right. The others, which DebugNonSafepoints adds,
 * are for profilers alone and are sometimes wrong. They look alike; a safepoint is told by its oop map. */
#pragma once

#include "hotspot/blob.h"

/* The nmethod's scopes, with only the records at safepoints. They are kept with it. If its oop maps cannot be
 * read, all records count. */
const struct scopes *safepoints_of(const struct vm *vm, struct blob *nmethod);
