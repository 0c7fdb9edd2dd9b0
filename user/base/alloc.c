#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "base/memory_limit.h"

/* A failure may be due to a limit that another thread has set for a moment. */
#define ALLOCATED(attempt)                                                                                   \
    ({                                                                                                       \
        void *outcome = (attempt);                                                                           \
        if (!outcome) {                                                                                      \
            memory_hold_off_limits();                                                                        \
            outcome = (attempt);                                                                             \
            memory_allow_limits();                                                                           \
        }                                                                                                    \
        checked(outcome);                                                                                    \
    })

static void *checked(void *block)
{
    if (!block) {
        log_line("out of memory");
        abort();
    }
    return block;
}

void *alloc_zeroed(size_t count, size_t size)
{
    return ALLOCATED(calloc(count ? count : 1, size ? size : 1));
}

void *alloc_resize(void *block, size_t count, size_t size)
{
    return ALLOCATED(reallocarray(block, count ? count : 1, size ? size : 1));
}

void *alloc_copy(const void *bytes, size_t size)
{
    void *copy = alloc_resize(NULL, size, 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

static char *print(const char *format, va_list arguments)
{
    va_list copy;
    char *text;

    va_copy(copy, arguments);
    int length = vasprintf(&text, format, copy);
    va_end(copy);
    return length < 0 ? NULL : text;
}

char *alloc_printf(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = ALLOCATED(print(format, arguments));
    va_end(arguments);
    return text;
}
