#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void *checked(void *block)
{
    if (!block) {
        fputs("hotwalk: out of memory\n", stderr);
        abort();
    }
    return block;
}

void *alloc_zeroed(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *alloc_resize(void *block, size_t count, size_t size)
{
    return checked(reallocarray(block, count ? count : 1, size ? size : 1));
}

void *alloc_copy(const void *bytes, size_t size)
{
    void *copy = alloc_resize(NULL, size, 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *alloc_printf(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}
