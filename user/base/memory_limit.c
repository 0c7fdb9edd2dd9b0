#include "base/memory_limit.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"

enum { RECENT_MS = 100 };

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static rlim_t data_size;
static uint64_t data_size_expires_at;

/* Gives 0 if it cannot be read. */
static rlim_t read_data_size(void)
{
    enum { DATA_FIELD = 6 };
    FILE *file = fopen("/proc/self/statm", "re");
    char line[256] = "", *at = line;
    rlim_t pages = 0;

    if (file && fgets(line, sizeof(line), file))
        for (int field = 1; field <= DATA_FIELD; field++)
            pages = strtoull(at, &at, 10);
    if (file)
        fclose(file);
    return pages * (rlim_t)getpagesize();
}

static struct rlimit limit_growth(size_t bytes, bool may_be_stale)
{
    struct rlimit before = {RLIM_INFINITY, RLIM_INFINITY};
    uint64_t now = clock_now();

    memory_hold_off_limits();
    if (!may_be_stale || now >= data_size_expires_at) {
        data_size = read_data_size();
        data_size_expires_at = now + RECENT_MS * MILLISECOND;
    }
    if (getrlimit(RLIMIT_DATA, &before) == 0 && data_size && data_size + bytes < before.rlim_cur)
        setrlimit(RLIMIT_DATA, &(struct rlimit){data_size + bytes, before.rlim_max});
    return before;
}

struct rlimit memory_limit_growth(size_t bytes)
{
    return limit_growth(bytes, false);
}

struct rlimit memory_limit_recent_growth(size_t bytes)
{
    return limit_growth(bytes, true);
}

void memory_restore_limit(struct rlimit before)
{
    setrlimit(RLIMIT_DATA, &before);
    memory_allow_limits();
}

void memory_hold_off_limits(void)
{
    pthread_mutex_lock(&lock);
}

void memory_allow_limits(void)
{
    pthread_mutex_unlock(&lock);
}
