/* libelf and libdw allocate as much as a file tells them to, and a target's files are untrusted. They take no
 * allocator of their caller's. So hotwalk defines malloc, calloc and realloc in front of the real ones, and
 * can make them fail for a thread that has asked for too much. Other threads are not affected. */
#pragma once

#include <stddef.h>

/* Between these two, the calling thread may allocate so many bytes in all. It must not use base/alloc.h
 * meanwhile, which ends the process when it fails. */
void memory_limit_begin(size_t bytes);
void memory_limit_end(void);
