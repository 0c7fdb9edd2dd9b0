/* Gives each thread of a view the row that it has in a table: its pool's, or its own if no other thread is in
 * that pool. All zeros, with the view set, is ready for use. */
#pragma once

#include "analysis/view.h"

struct pools {
    struct view *view;
    text_id *pool_of_thread; /* by thread, as a frame; NULL until the first use */
    VECTOR(uint32_t) sizes;  /* by that text */
};

/* 0 if the thread is not known. */
text_id pools_row_of(struct pools *pools, thread_id thread);
uint32_t pools_count_threads(const struct pools *pools, text_id row);
void pools_free(struct pools *pools);
