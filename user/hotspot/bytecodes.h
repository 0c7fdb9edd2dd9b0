/* Bytecodes are evidence of which inlined method an instruction came from: a method that has no
 * multiplication cannot be the source of a multiplying instruction. This module reads a method's bytecodes
 * from the target, and classifies each by the kind of work that it compiles to. */
#pragma once

#include "hotspot/methods.h"

enum bytecode_kind {
    BYTECODE_OTHER, /* or an operand */
    BYTECODE_GET_FIELD,
    BYTECODE_PUT_FIELD,
    BYTECODE_PUT_REFERENCE, /* in a field or an array, behind the collector's barriers */
    BYTECODE_STATIC_FIELD,
    BYTECODE_LOAD_ELEMENT,
    BYTECODE_STORE_ELEMENT,
    BYTECODE_LENGTH,
    BYTECODE_ADD,
    BYTECODE_MULTIPLY,
    BYTECODE_SHIFT,
    BYTECODE_LOGIC,
    BYTECODE_FLOAT,
    BYTECODE_BRANCH,
    BYTECODE_LOOP, /* a branch or a jump backwards */
    BYTECODE_STATIC_CALL,
    BYTECODE_SPECIAL_CALL,
    BYTECODE_VIRTUAL_CALL,
    BYTECODE_DYNAMIC_CALL, /* through an interface, a call site or a method handle */
    BYTECODE_NEW,
    BYTECODE_TYPE_CHECK,
    BYTECODE_MONITOR,
    BYTECODE_KIND_COUNT,
};

enum {
    BYTECODE_CALLS = 1 << BYTECODE_STATIC_CALL | 1 << BYTECODE_SPECIAL_CALL | 1 << BYTECODE_VIRTUAL_CALL |
                     1 << BYTECODE_DYNAMIC_CALL
};

/* The kind at each bci, kept with the method. Bytecodes that cannot be read are all BYTECODE_OTHER. */
const uint8_t *bytecodes_kinds(const struct vm *vm, struct method *method);
/* The set of kinds from `start` up to `end`, once they have been read. Long stretches have a little of
 * everything, so only their beginning is looked at. */
unsigned bytecodes_between(const struct method *method, int64_t start, int64_t end);
