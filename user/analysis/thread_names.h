/* A pool's threads do the same work under names that differ in a number. Tables show them as one row. Each
 * function here returns text for the caller to free. */
#pragma once

/* "main" for "[main tid=7]"; NULL if the frame is not in brackets. */
char *thread_name_in_frame(const char *frame);
/* "exec-*" for "exec-12". */
char *thread_pool_name(const char *name);
