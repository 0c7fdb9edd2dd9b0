/* A small method that is inlined and has no check of its own appears in no record. Its caller's bytecode
 * still has the call, and the constant pool's cache has what the interpreter resolved it to. */
#pragma once

#include "hotspot/methods.h"

/* The address of the Method that the static, special or virtual call at a bci goes to, or 0. For a virtual
 * call it is the one for a receiver of the class that the bytecode names. */
uint64_t call_targets_find(const struct vm *vm, const struct method *caller, uint32_t bci);
