/* The compiler interleaves the instructions of neighbouring inlined methods, so the landmark (flow_graph.h)
 * that is nearest to a pc often belongs to another method. A landmark that checks the sampled instruction's
 * operand or result is better evidence. This module follows values through the registers in a short stretch
 * of code around the pc, and tells how two instructions are related. */
#pragma once

#include "hotspot/flow_graph.h"

enum { DATA_FLOW_REACH = 8 }; /* instructions on each side */

/* How another instruction is related to the sampled one. */
enum link {
    LINK_OUT_OF_REACH,
    LINK_NONE,
    LINK_SAME,
    LINK_USES_RESULT,
    LINK_DEPENDS_ON_RESULT,
    LINK_SHARES_OPERAND,
    LINK_GIVES_OPERAND,
    LINK_LEADS_TO_OPERAND,
    LINK_CHECKS_SOURCE, /* it shares an operand with an instruction that gives one to the sampled one */
    LINK_COUNT,
};

struct data_flow {
    struct data_step {
        struct operation operation;
        uint32_t offset;
        uint64_t operands, ancestors; /* sets of values */
    } steps[2 * DATA_FLOW_REACH];
    unsigned count;
    unsigned next;    /* the step at the pc */
    unsigned sampled; /* the one that the sample counts for */
};

/* The nmethod's flow graph must have been made. `count` is 0 if the offset is at no instruction. */
void data_flow_read(const struct vm *vm, const struct blob *nmethod, uint32_t offset, struct data_flow *flow);
enum link data_flow_link(const struct data_flow *flow, uint32_t offset);
