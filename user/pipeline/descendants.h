/* Paces the search for the JVMs that a command starts. All zeros searches at once. */
#pragma once

#include "target/discover.h"

struct descendant_search {
    uint64_t next_at;
};

/* If a search is due, appends the descendants that are JVMs and for which `is_known` is false. */
void descendants_search(struct descendant_search *search, pid_t ancestor, bool has_found_any,
                        bool (*is_known)(void *context, pid_t pid), void *context, pid_list *found);
