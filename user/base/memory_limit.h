/* Makes allocation fail for a while, once the process has grown by so much. */
#pragma once

#include <stddef.h>
#include <sys/resource.h>

/* Returns the limit that there was. */
struct rlimit memory_limit_growth(size_t bytes);
/* The same, but cheap: the growth may count from a tenth of a second ago. */
struct rlimit memory_limit_recent_growth(size_t bytes);
void memory_restore_limit(struct rlimit before);

/* The limit is the whole process's. Between these two, no other thread has one in force. */
void memory_hold_off_limits(void);
void memory_allow_limits(void);
