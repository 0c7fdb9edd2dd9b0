/* With default flags an nmethod records its inlined methods only at calls and polls, which are far apart. But
 * most of its checks can fail, and the code that handles the failure makes a call whose record describes the
 * check. That makes the check a landmark: an instruction on the hot path whose scope is known.
 *
 * This module finds the landmarks in one pass over the code, and links them into a control flow graph. Its
 * nodes are the landmarks and the instructions that transfer control, in the order of their addresses. */
#pragma once

#include "hotspot/blob.h"

enum landmark_kind {
    LANDMARK_CALL,
    LANDMARK_POLL,
    LANDMARK_NULL_CHECK, /* an access that is in the implicit exception table */
    /* Branches to a call that returns, such as the slow path of an allocation, and that call */
    LANDMARK_BRANCH_TO_CALL,
    LANDMARK_CALL_AFTER_BRANCH,
    /* Branches to an uncommon trap, by its reason */
    LANDMARK_NULL_TRAP,
    LANDMARK_RANGE_TRAP,
    LANDMARK_CLASS_TRAP,
    LANDMARK_LOOP_TRAP, /* a check that has been moved in front of a loop, and has the loop's scope */
    LANDMARK_OTHER_TRAP,
    LANDMARK_KIND_COUNT,
};

enum { NO_NODE = UINT16_MAX };

struct flow_node {
    uint32_t offset;
    uint32_t scope;  /* NO_SCOPE unless it is a landmark */
    uint32_t target; /* the offset that it may go to */
    /* The first node from the target on. NO_NODE if there is no target, or it only handles a failed check. */
    uint16_t target_node;
    uint16_t first_source, next_source; /* lists the nodes whose target_node this one is */
    uint8_t length, flow, kind;
    bool falls_through;
};

struct flow_graph {
    uint64_t recorded_calls[32]; /* a bit for each hash */
    uint32_t count;
    struct flow_node nodes[];
};

/* Made at the first call, and kept with the nmethod. NULL if its code cannot be read. */
const struct flow_graph *flow_graph_of(const struct vm *vm, struct blob *nmethod);
/* The index of the first node at or after `offset`; count if there is none. */
uint32_t flow_graph_search(const struct flow_graph *graph, uint32_t offset);
/* Whether the instruction at the offset is a branch to an uncommon trap. */
bool flow_graph_has_trap_at(const struct flow_graph *graph, uint32_t offset);
/* Whether the records show what became of the call at this bci of a scope's method: it is made, or it is
 * inlined and has records of its own. The answer comes from a hash, so there are rare false positives. */
bool flow_graph_has_call(const struct flow_graph *graph, const struct scope *scope, int32_t bci);
