/* Users name the kernel's events as perf does, but perf_event_open wants numbers. This finds those for a
 * counter or a tracepoint, and lists the ones that this machine has. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum source_kind { SOURCE_COUNTER, SOURCE_TRACEPOINT, SOURCE_FUNCTION };

struct source {
    enum source_kind kind;
    uint32_t type; /* as for perf_event_open */
    uint64_t config;
    uint64_t period; /* one sample for so many events */
    const char *name;
};

/* Whether perf knows a software or hardware event of this name. Gives it with its default period. */
bool catalog_find_counter(const char *name, struct source *source);
/* The same for any name. One with a colon that is no tracepoint is a library's function. Returns 0, or
 * reports a name that can only have been meant as a tracepoint and returns a negative errno. */
int catalog_find(const char *name, struct source *source);

typedef void catalog_visitor(void *context, const char *name, const char *kind);
/* Each visits those that this machine has. The second fails if it cannot see the tracepoints. */
void catalog_list_counters(catalog_visitor *visit, void *context);
bool catalog_list_tracepoints(catalog_visitor *visit, void *context);

/* Returns a descriptor for the event on one CPU, not yet enabled, or -1 with errno set. */
int catalog_open(const struct source *source, int cpu);
/* The same for each time that one thread leaves a CPU. */
int catalog_open_switches(pid_t tid);
