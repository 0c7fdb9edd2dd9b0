#include "capture/catalog.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"

enum { RARE = 1, FREQUENT = 10007, EVERY_CYCLE = 10000019 }; /* primes, which keep out of step with loops */

#define SOFTWARE(name, config)                                                                               \
    {                                                                                                        \
        SOURCE_COUNTER, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config, RARE, name                               \
    }
#define HARDWARE(name, config, period)                                                                       \
    {                                                                                                        \
        SOURCE_COUNTER, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config, period, name                             \
    }
#define MISSES(name, cache, operation)                                                                       \
    {                                                                                                        \
        SOURCE_COUNTER, PERF_TYPE_HW_CACHE,                                                                  \
            PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 |                          \
                PERF_COUNT_HW_CACHE_RESULT_MISS << 16,                                                       \
            FREQUENT, name                                                                                   \
    }

static const struct source counters[] = {
    SOFTWARE("page-faults", PAGE_FAULTS),
    SOFTWARE("minor-faults", PAGE_FAULTS_MIN),
    SOFTWARE("major-faults", PAGE_FAULTS_MAJ),
    SOFTWARE("context-switches", CONTEXT_SWITCHES),
    SOFTWARE("cpu-migrations", CPU_MIGRATIONS),
    SOFTWARE("alignment-faults", ALIGNMENT_FAULTS),
    SOFTWARE("emulation-faults", EMULATION_FAULTS),
    HARDWARE("cycles", CPU_CYCLES, EVERY_CYCLE),
    HARDWARE("instructions", INSTRUCTIONS, EVERY_CYCLE),
    HARDWARE("branches", BRANCH_INSTRUCTIONS, EVERY_CYCLE),
    HARDWARE("bus-cycles", BUS_CYCLES, EVERY_CYCLE),
    HARDWARE("ref-cycles", REF_CPU_CYCLES, EVERY_CYCLE),
    HARDWARE("stalled-cycles-frontend", STALLED_CYCLES_FRONTEND, EVERY_CYCLE),
    HARDWARE("stalled-cycles-backend", STALLED_CYCLES_BACKEND, EVERY_CYCLE),
    HARDWARE("cache-references", CACHE_REFERENCES, FREQUENT),
    HARDWARE("cache-misses", CACHE_MISSES, FREQUENT),
    HARDWARE("branch-misses", BRANCH_MISSES, FREQUENT),
    MISSES("L1-dcache-load-misses", L1D, READ),
    MISSES("L1-icache-load-misses", L1I, READ),
    MISSES("LLC-load-misses", LL, READ),
    MISSES("LLC-store-misses", LL, WRITE),
    MISSES("dTLB-load-misses", DTLB, READ),
    MISSES("dTLB-store-misses", DTLB, WRITE),
    MISSES("iTLB-load-misses", ITLB, READ),
};

bool catalog_find_counter(const char *name, struct source *source)
{
    for (size_t i = 0; i < ARRAY_LENGTH(counters); i++) {
        if (strcmp(name, counters[i].name) == 0) {
            *source = counters[i];
            return true;
        }
    }
    /* The processor's own number for an event, such as r01c2 */
    if (name[0] != 'r' || !name[1] || name[1 + strspn(name + 1, "0123456789abcdefABCDEF")])
        return false;
    *source = (struct source){SOURCE_COUNTER, PERF_TYPE_RAW, strtoull(name + 1, NULL, 16), FREQUENT, name};
    return true;
}

/* Where tracefs is not mounted, as in most containers, this mounts it nowhere: the mount ends with the
 * descriptor. */
static int open_tracefs(void)
{
    if (access("/sys/kernel/tracing/events", F_OK) == 0)
        return open("/sys/kernel/tracing", O_PATH | O_DIRECTORY | O_CLOEXEC);

    int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC), mount = -1;
    if (context < 0)
        return -1;
    if (syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
        mount = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
    close(context);
    return mount;
}

static FILE *open_entry(int tracefs, const char *path)
{
    int fd = openat(tracefs, path, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? NULL : fdopen(fd, "r");
}

static uint64_t read_tracepoint_id(int tracefs, const char *name, int category_length)
{
    char *path = alloc_printf("events/%.*s/%s/id", category_length, name, name + category_length + 1),
         number[32] = "";
    FILE *file = strchr(name, '/') ? NULL : open_entry(tracefs, path);

    if (file) {
        number[fread(number, 1, sizeof(number) - 1, file)] = '\0';
        fclose(file);
    }
    free(path);
    return strtoull(number, NULL, 10);
}

int catalog_find(const char *name, struct source *source)
{
    if (catalog_find_counter(name, source))
        return 0;
    int left = (int)strcspn(name, ":"), tracefs = open_tracefs();
    uint64_t id = read_tracepoint_id(tracefs, name, left);
    if (tracefs >= 0)
        close(tracefs);

    *source = (struct source){id ? SOURCE_TRACEPOINT : SOURCE_FUNCTION, PERF_TYPE_TRACEPOINT, id, RARE, name};
    if (id || strncmp(name, "lib", 3) == 0 || (int)strcspn(name, "./") < left)
        return 0;
    if (tracefs < 0)
        return log_failure(
            EACCES,
            "cannot look up the tracepoint %s; mount tracefs on /sys/kernel/tracing, or grant CAP_SYS_ADMIN",
            name);
    return log_failure(
        ENOENT,
        "this kernel has no tracepoint %s; see 'hotwalk list', or name a function like libc.so.6:malloc",
        name);
}

static int open_event(const struct source *source, pid_t tid, int cpu)
{
    struct perf_event_attr attributes = {
        .size = sizeof(attributes),
        .type = source->type,
        .config = source->config,
        .sample_period = source->kind == SOURCE_COUNTER ? source->period : 0,
        .exclude_idle = source->type == PERF_TYPE_SOFTWARE,
        .disabled = 1,
    };
    return (int)syscall(SYS_perf_event_open, &attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

int catalog_open(const struct source *source, int cpu)
{
    return open_event(source, -1, cpu);
}

int catalog_open_switches(pid_t tid)
{
    return open_event(
        &(struct source){SOURCE_COUNTER, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, 1, NULL}, tid,
        -1);
}

void catalog_list_counters(catalog_visitor *visit, void *context)
{
    for (const struct source *counter = counters; counter < counters + ARRAY_LENGTH(counters); counter++) {
        bool is_software = counter->type == PERF_TYPE_SOFTWARE;
        int fd = is_software ? -1 : catalog_open(counter, sched_getcpu());
        if (is_software || fd >= 0)
            visit(context, counter->name, is_software ? "software event" : "hardware event");
        if (fd >= 0)
            close(fd);
    }
}

bool catalog_list_tracepoints(catalog_visitor *visit, void *context)
{
    int tracefs = open_tracefs();
    FILE *file = open_entry(tracefs, "available_events");
    char line[256];

    if (tracefs >= 0)
        close(tracefs);
    if (!file)
        return false;
    while (fgets(line, sizeof(line), file)) {
        line[strcspn(line, "\n")] = '\0';
        visit(context, line, "tracepoint");
    }
    fclose(file);
    return true;
}
