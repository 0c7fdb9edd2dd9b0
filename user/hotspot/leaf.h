/* With default flags the JVM records which inlined methods are active only at calls and polls, and most
 * samples fall between those. This module chooses the methods to report for such a pc. It gathers evidence
 * from the code around the pc, weighs it, and goes as deep into the inlined calls as is likely to be right.
 * docs/inlining.md has the steps. */
#pragma once

#include "hotspot/blob.h"
#include "hotspot/methods.h"

struct leaf {
    uint32_t scope;   /* NO_SCOPE: the compiled method itself, without a line */
    bool is_inferred; /* no record says so */
    bool has_no_line; /* the scope's bci does not apply */
    struct unrecorded_call {
        uint64_t
            method; /* 0 unless the leaf is this Method, inlined into the scope's without leaving a record */
        int32_t call_bci; /* takes the place of the scope's bci */
        int32_t bci;
    } callee;
};

struct leaf leaf_choose(struct methods *methods, struct blob *nmethod, uint64_t pc);
