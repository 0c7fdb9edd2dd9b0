/* To tell which inlined method an instruction came from, it helps to know what sort of work it does and which
 * values it passes on. An operation describes that in terms that fit compiled Java code on every
 * architecture: a kind, a type of memory access, and the registers that are read and written. Rare
 * instructions are described loosely, which is safe because no unwinding depends on it. */
#pragma once

#include "arch/instruction.h"

enum operation_kind {
    OPERATION_OTHER,
    OPERATION_NOP,
    OPERATION_COPY,
    OPERATION_CONSTANT,
    OPERATION_COMPRESSION, /* of a reference, or the reverse */
    OPERATION_COMPARE,
    OPERATION_ADD,
    OPERATION_LOGIC,
    OPERATION_SHIFT,
    OPERATION_MULTIPLY, /* or divide */
    OPERATION_SELECT,
    OPERATION_VECTOR, /* or floating point */
    OPERATION_ATOMIC,
    OPERATION_PREFETCH,
    OPERATION_BRANCH,
    OPERATION_JUMP,
    OPERATION_CALL,
    OPERATION_LOAD,
    OPERATION_STORE,
    OPERATION_KIND_COUNT,
};

enum access {
    ACCESS_NONE,
    ACCESS_STACK,
    ACCESS_THREAD,
    ACCESS_HEADER, /* the first word of whatever the base points at */
    ACCESS_CLASS,
    ACCESS_LENGTH, /* of an array, or an object's first field */
    ACCESS_FIELD,
    ACCESS_ELEMENT,
    ACCESS_COUNT,
};

enum { REGISTER_FLAGS = REGISTER_PC }; /* in the masks below, which have no use for pc */

struct operation {
    uint64_t target; /* of a branch, a jump or a direct call */
    uint64_t reads,
        writes;       /* general registers, without those that hold sp, the thread and the heap's base */
    int32_t constant; /* of OPERATION_CONSTANT */
    uint8_t length, flow, kind, access;
};

/* By the usual layout of an object, with compressed class pointers. */
static inline enum access access_at(int64_t offset)
{
    return offset == 0    ? ACCESS_HEADER
           : offset == 8  ? ACCESS_CLASS
           : offset == 12 ? ACCESS_LENGTH
                          : ACCESS_FIELD;
}

static inline void operation_set_flow(struct operation *operation, enum flow flow)
{
    operation->flow = (uint8_t)flow;
    operation->kind = flow == FLOW_BRANCH ? OPERATION_BRANCH
                      : flow == FLOW_CALL ? OPERATION_CALL
                                          : OPERATION_JUMP;
}
