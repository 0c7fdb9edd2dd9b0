/* A rule for leaves can be judged only where the truth is known, which is in a JVM with DebugNonSafepoints.
 * This takes from hotwalk's copy of an nmethod all that the flag has added, so that the rule sees what it
 * would see in a JVM with default flags. */
#pragma once

#include "hotspot/blob.h"

/* Keeps the records that have an oop map, and only the scopes that those lead to. Fails if the maps cannot be
 * read. */
bool hide_records(const struct vm *vm, struct blob *nmethod);
