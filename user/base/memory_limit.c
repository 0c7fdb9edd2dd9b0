#include "base/memory_limit.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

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

struct rlimit memory_limit_growth(size_t bytes)
{
    struct rlimit before = {RLIM_INFINITY, RLIM_INFINITY};
    rlim_t size = read_data_size();

    if (getrlimit(RLIMIT_DATA, &before) == 0 && size && size + bytes < before.rlim_cur)
        setrlimit(RLIMIT_DATA, &(struct rlimit){size + bytes, before.rlim_max});
    return before;
}

void memory_restore_limit(struct rlimit before)
{
    setrlimit(RLIMIT_DATA, &before);
}
