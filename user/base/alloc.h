/* Allocation that does not return NULL. Every size that comes from a target is bounded before it gets here.
 */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

void *alloc_zeroed(size_t count, size_t size);
void *alloc_resize(void *block, size_t count, size_t size);
void *alloc_copy(const void *bytes, size_t size);
char *alloc_printf(const char *format, ...) __attribute__((format(printf, 1, 2)));
