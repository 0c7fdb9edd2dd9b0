/* A small method that is inlined and has no check of its own appears nowhere in an nmethod's debug
 * information. But its caller's bytecode still has the call, and the constant pool cache has what the
 * interpreter resolved that call to. This module follows the cache entry, and the vtable if need be, to the
 * callee's Method. */
#pragma once

#include "hotspot/methods.h"

/* The address of the Method that the static, special or virtual call at a bci goes to, or 0. For a virtual
 * call it is the one for a receiver of the class that the bytecode names. */
uint64_t call_targets_find(const struct vm *vm, const struct method *caller, uint32_t bci);
