#include "base/memory_limit.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

/* The allocator behind ours is reached in the way that each kind of build allows. */
#if defined(HOTWALK_STATIC)
#define OURS(name) __wrap_##name /* the Makefile has the linker put these in front */
#define REAL(name) __real_##name
#define DECLARE_REAL(name) __typeof__(name) REAL(name)
#elif defined(HOTWALK_SANITIZED)
#define OURS(name) name
#define REAL(name) __interceptor_##name
#define DECLARE_REAL(name) __typeof__(name) REAL(name)
#else
#define OURS(name) name
#define REAL(name) ((__typeof__(name) *)find_next(&next_##name, #name))
#define DECLARE_REAL(name) static void *_Atomic next_##name

static void *find_next(void *_Atomic *known, const char *name)
{
    if (!*known)
        *known = dlsym(RTLD_NEXT, name);
    return *known;
}
#endif

DECLARE_REAL(malloc);
DECLARE_REAL(calloc);
DECLARE_REAL(realloc);

/* These run before a sanitizer has set itself up. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))

__typeof__(malloc) OURS(malloc);
__typeof__(calloc) OURS(calloc);
__typeof__(realloc) OURS(realloc);

static _Thread_local size_t allowance = SIZE_MAX;

void memory_limit_begin(size_t bytes)
{
    allowance = bytes;
}

void memory_limit_end(void)
{
    allowance = SIZE_MAX;
}

UNCHECKED static bool is_allowed(size_t bytes)
{
    if (allowance == SIZE_MAX)
        return true;
    if (bytes > allowance) {
        errno = ENOMEM;
        return false;
    }
    allowance -= bytes;
    return true;
}

UNCHECKED void *OURS(malloc)(size_t size)
{
    return is_allowed(size) ? REAL(malloc)(size) : NULL;
}

UNCHECKED void *OURS(calloc)(size_t count, size_t size)
{
    /* The real one refuses a product that overflows. */
    return is_allowed(count * size) ? REAL(calloc)(count, size) : NULL;
}

UNCHECKED void *OURS(realloc)(void *block, size_t size)
{
    size_t had = allowance == SIZE_MAX ? 0 : malloc_usable_size(block);

    return is_allowed(size > had ? size - had : 0) ? REAL(realloc)(block, size) : NULL;
}
