/* Chooses the inlined methods to report for a pc that has no record of its own. */
#pragma once

#include "hotspot/blob.h"

struct leaf {
    uint32_t scope;       /* NO_SCOPE: only the compiled method itself is certain */
    uint32_t other_scope; /* the same method at another bci, when the pc lies somewhere between the two */
    bool is_coarse;       /* a method that was inlined here may be missing */
};

struct leaf leaf_choose(const struct vm *vm, struct blob *nmethod, uint64_t pc);
