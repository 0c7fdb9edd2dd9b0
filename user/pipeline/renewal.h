/* Keeps a long recording's memory flat. Stacks, threads and values go with each period. Names stay, because
 * the caches hold their ids, until enough of them are those of classes and JVMs that have gone. */
#pragma once

#include "pipeline/roster.h"

/* All zeros to begin with. */
struct renewal {
    uint64_t names_since;
    size_t working_size; /* of the names, once the caches were warm; 0 before */
};

/* The ledger must just have been settled. */
void renewal_empty_profile(struct renewal *renewal, struct roster *roster, struct kallsyms *kallsyms);
