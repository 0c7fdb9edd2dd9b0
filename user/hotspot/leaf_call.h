/* Compiled code calls the JVM's stubs and some runtime routines without a safepoint, so nothing reliable says
 * which inlined method made the call. A guess would put the routine on a method that cannot call it.
 *
 * But the compiler keeps calls and checks in the order of the program. So a method that is active both at the
 * landmark before the call and at the one after it is active at the call. This reports the innermost of
 * those, and goes deeper only where DebugNonSafepoints' record agrees with the landmark before. */
#pragma once

#include "hotspot/leaf.h"

struct leaf leaf_call_choose(struct methods *methods, struct blob *nmethod, uint64_t return_address);
