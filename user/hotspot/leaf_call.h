/* Compiled code calls the JVM's stubs and some runtime routines without a safepoint, so nothing reliable says
 * which inlined method made the call. A guess could put the routine under a method that cannot call it.
 *
 * But the compiler keeps calls and checks in program order, so a method that is active at the landmarks
 * (flow_graph.h) both before and after the call is active at the call. This module reports the innermost such
 * method, and goes deeper only where DebugNonSafepoints' record agrees with the landmark before. */
#pragma once

#include "hotspot/leaf.h"

struct leaf leaf_call_choose(struct methods *methods, struct blob *nmethod, uint64_t return_address);
