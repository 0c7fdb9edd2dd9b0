/* These allocation functions abort when memory runs out, so callers never check for NULL. Every size that
 * comes from a target must be bounded before it gets here. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

void *alloc_zeroed(size_t count, size_t size);
void *alloc_resize(void *block, size_t count, size_t size);
void *alloc_copy(const void *bytes, size_t size);
char *alloc_printf(const char *format, ...) __attribute__((format(printf, 1, 2)));
