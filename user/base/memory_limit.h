/* Makes allocation fail for a while, once the process has grown by so much. */
#pragma once

#include <stddef.h>
#include <sys/resource.h>

/* Returns the limit that there was. */
struct rlimit memory_limit_growth(size_t bytes);
void memory_restore_limit(struct rlimit before);
