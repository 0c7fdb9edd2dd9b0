/* The JVM itself relies on an nmethod's debug records at safepoints, so those are right. The others, which
 * DebugNonSafepoints adds, are only for profilers and are sometimes wrong. The two kinds look alike, so this
 * module picks out the safepoints as the records that have an oop map at the same pc. */
#pragma once

#include "hotspot/blob.h"

/* The nmethod's scopes, with only the records at safepoints. They are kept with it. If its oop maps cannot be
 * read, all records count. */
const struct scopes *safepoints_of(const struct vm *vm, struct blob *nmethod);
