#include "record/pause_watch.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "hotspot/perf_data.h"
#include "process/cgroup.h"
#include "process/discover.h"
#include "targets/shared_readers.h"

#include "bpf/shared/pauses.h"

enum { POLL_PERIOD_MS = 250, MAX_OPERATIONS = 256 };

struct watched_jvm {
    struct target *target;
    unsigned program_number;
    bool is_followed; /* BPF sends its readings */
    char collectors[PAUSE_COLLECTORS][PAUSE_TEXT_SIZE];
    struct pause_reading last;
    uint64_t counted; /* of its safepoints */
    uint64_t watched_until;

    int cpu_statistics; /* of its control group; -1 if that has no limit, or another JVM speaks for it */
    struct throttling throttling;
    uint64_t throttling_read_at;
};

void pause_watch_open(struct pause_watch *watch, struct programs *programs, struct accounting *accounting)
{
    *watch =
        (struct pause_watch){programs, accounting, programs_enable(programs, "on_vm_thread_switch"), {0}, 0};
}

static void add_pause(const struct pause_watch *watch, struct pause *pause, uint64_t end)
{
    const struct period *whole = &watch->accounting->profile->facts.period;
    uint64_t start = end - pause->period.length + watch->accounting->clock_offset;

    if (!accounting_covers(watch->accounting, end))
        return;
    pause->period.start = start > whole->start ? start : whole->start;
    profile_add_pause(watch->accounting->profile, pause);
}

static void read_operation(struct watched_jvm *jvm, uint32_t type, char name[PAUSE_TEXT_SIZE])
{
    const struct vm *vm = &target_jvm(jvm->target)->vm;
    bool is_known = vm->layout.safepoint_operation && vm->layout.operation_names && type < MAX_OPERATIONS;

    if (!is_known ||
        !memory_read_text(vm->memory,
                          memory_read_word(vm->memory, vm->layout.operation_names + 8 * (uint64_t)type), name,
                          PAUSE_TEXT_SIZE))
        name[0] = '\0';
}

/* Shenandoah's counters also grow between safepoints, so they cannot tell a collection by themselves. */
static bool may_be_collection(const char *operation)
{
    return !*operation || strstr(operation, "Collect") || strstr(operation, "GC") ||
           strchr("XZ", *operation) || text_starts_with(operation, "G1") ||
           text_starts_with(operation, "Shenandoah") || text_starts_with(operation, "CMS");
}

static void find_cause(struct watched_jvm *jvm, const struct pause_reading *reading,
                       struct pause_group *pause)
{
    uint64_t longest = 0;
    const char *collector = NULL;
    bool has_collectors = false, is_in_cycle = strncmp(reading->cause, "No GC", PAUSE_CAUSE_SIZE) != 0;

    pause->kind = PAUSE_SAFEPOINT;
    read_operation(jvm, reading->operation, pause->name);
    for (size_t i = 0; i < PAUSE_COLLECTORS; i++) {
        uint64_t time =
            reading->counters[PAUSE_COLLECTOR_TIME + i] - jvm->last.counters[PAUSE_COLLECTOR_TIME + i];
        has_collectors |= jvm->collectors[i][0] != '\0';
        if (time > longest) {
            longest = time;
            collector = jvm->collectors[i];
        }
    }
    /* JDK 11's ZGC has no counters of its own. */
    if (!has_collectors && is_in_cycle)
        collector = "concurrent cycle pauses";
    if (!collector || !may_be_collection(pause->name))
        return;
    pause->kind = PAUSE_COLLECTION;
    memcpy(pause->name, collector, PAUSE_TEXT_SIZE);
    /* A concurrent cycle keeps its cause until its end. G1's has none, and the last is a young collection's.
     */
    const char *cause = is_in_cycle                       ? reading->cause
                        : strstr(collector, "concurrent") ? ""
                                                          : reading->last_cause;
    snprintf(pause->cause, sizeof(pause->cause), "%.*s", PAUSE_CAUSE_SIZE - 1, cause);
}

static void take_reading(struct pause_watch *watch, struct watched_jvm *jvm,
                         const struct pause_reading *reading)
{
    const __u64 *now = reading->counters, *before = jvm->last.counters;

    if (now[PAUSE_TIME] <= before[PAUSE_TIME] || now[PAUSE_SYNC_TIME] < before[PAUSE_SYNC_TIME] ||
        now[PAUSE_SAFEPOINTS] < jvm->counted)
        return;
    struct pause pause = {.time_to_safepoint = now[PAUSE_SYNC_TIME] - before[PAUSE_SYNC_TIME],
                          .number = jvm->counted + 1};
    pause.what.total = pause.period.length =
        now[PAUSE_TIME] - before[PAUSE_TIME] +
        (target_jvm(jvm->target)->vm.layout.counts_sync_time_apart ? pause.time_to_safepoint : 0);
    /* A safepoint is counted as it begins, so the last of several may be one that has yet to end. */
    uint64_t begun = now[PAUSE_SAFEPOINTS] - jvm->counted;
    pause.what.count = begun > 1 ? begun - 1 : begun;
    pause.what.longest = pause.what.total / (jvm->is_followed || !pause.what.count ? 1 : pause.what.count);
    find_cause(jvm, reading, &pause.what);
    jvm->counted += pause.what.count;
    jvm->last = *reading;
    add_pause(watch, &pause, reading->header.time);
}

void pause_watch_take_reading(struct pause_watch *watch, const struct pause_reading *reading)
{
    struct watched_jvm *jvm = map_get(&watch->jvms, reading->pid);

    if (jvm && jvm->program_number == target_program_number(jvm->target))
        take_reading(watch, jvm, reading);
}

static struct pause_reading read_now(struct target *target, uint64_t time)
{
    struct pause_reading reading = {.header.time = time};

    read_pauses(target_memory(target), &target_config(target)->pauses, &reading);
    return reading;
}

static void poll_throttling(struct pause_watch *watch, struct watched_jvm *jvm, uint64_t time)
{
    struct throttling now;

    if (!cgroup_read_throttling(jvm->cpu_statistics, &now))
        return;
    struct pause pause = {.period.length = time - jvm->throttling_read_at,
                          .what = {.kind = PAUSE_THROTTLING,
                                   .count = now.periods - jvm->throttling.periods,
                                   .total = now.time - jvm->throttling.time}};
    if (now.time > jvm->throttling.time)
        add_pause(watch, &pause, time);
    jvm->throttling = now;
    jvm->throttling_read_at = time;
}

static void catch_up(struct pause_watch *watch, struct watched_jvm *jvm, uint64_t time, bool reads_counters)
{
    struct pause_totals *totals = &watch->accounting->profile->facts.pauses;

    poll_throttling(watch, jvm, time);
    if (jvm->program_number != target_program_number(jvm->target))
        return;
    if (!target_config(jvm->target)->pauses.counters[PAUSE_TIME]) {
        totals->are_partly_unknown = true;
        return;
    }
    if (reads_counters) {
        struct pause_reading reading = read_now(jvm->target, time);
        take_reading(watch, jvm, &reading);
    }
    uint64_t since = jvm->watched_until > watch->accounting->started_at ? jvm->watched_until
                                                                        : watch->accounting->started_at;
    totals->watched += time > since ? time - since : 0;
    jvm->watched_until = time;
}

static void free_jvm(void *jvm)
{
    if (((struct watched_jvm *)jvm)->cpu_statistics >= 0)
        close(((struct watched_jvm *)jvm)->cpu_statistics);
    free(jvm);
}

static bool is_same_file(int a, int b)
{
    struct stat first, second;
    return fstat(a, &first) == 0 && fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static int open_cpu_statistics(const struct pause_watch *watch, struct target *target)
{
    int fd = cgroup_open_cpu_statistics(target_process(target));
    bool is_shared = false;

    map_for_each (struct watched_jvm, other, &watch->jvms)
        is_shared |= fd >= 0 && other->cpu_statistics >= 0 && is_same_file(fd, other->cpu_statistics);
    if (is_shared)
        close(fd);
    return is_shared ? -1 : fd;
}

static void read_collectors(const struct vm *vm, char collectors[PAUSE_COLLECTORS][PAUSE_TEXT_SIZE])
{
    static const char *const names[PAUSE_COLLECTORS] = {"sun.gc.collector.0.name", "sun.gc.collector.1.name",
                                                        "sun.gc.collector.2.name", "sun.gc.collector.3.name"};
    uint64_t addresses[PAUSE_COLLECTORS] = {0};

    perf_data_locate(vm, names, PAUSE_COLLECTORS, addresses);
    for (size_t i = 0; i < PAUSE_COLLECTORS; i++)
        if (!memory_read_text(vm->memory, addresses[i], collectors[i], PAUSE_TEXT_SIZE))
            collectors[i][0] = '\0';
}

static void add_jvm(struct pause_watch *watch, struct target *target, uint64_t now)
{
    struct watched_jvm *jvm = alloc_zeroed(1, sizeof(*jvm));
    pid_t vm_thread = discover_thread_named(target_pid(target), "VM Thread");

    *jvm = (struct watched_jvm){.target = target,
                                .program_number = target_program_number(target),
                                .watched_until = now,
                                .cpu_statistics = open_cpu_statistics(watch, target),
                                .throttling_read_at = now};
    cgroup_read_throttling(jvm->cpu_statistics, &jvm->throttling);
    read_collectors(&target_jvm(target)->vm, jvm->collectors);
    /* All the pauses of a JVM that was seen starting lie within the recording. */
    if (!target_was_seen_starting(target))
        jvm->last = read_now(target, now);
    jvm->counted = jvm->last.counters[PAUSE_SAFEPOINTS];
    jvm->is_followed =
        vm_thread && target_config(target)->pauses.counters[PAUSE_TIME] &&
        programs_follow_thread(watch->programs, target_pid(target), vm_thread, watch->program) == 0;
    map_put(&watch->jvms, (uint64_t)target_pid(target), jvm);
}

void pause_watch_forget(struct pause_watch *watch, const struct target *target, uint64_t time)
{
    struct watched_jvm *jvm = map_remove(&watch->jvms, (uint64_t)target_pid(target));

    if (!jvm)
        return;
    catch_up(watch, jvm, time, true);
    free_jvm(jvm);
}

void pause_watch_update(struct pause_watch *watch, const struct target_set *targets, uint64_t now)
{
    for (size_t i = 0; i < target_set_count(targets); i++) {
        struct target *target = target_set_at(targets, i);
        const struct watched_jvm *jvm = map_get(&watch->jvms, (uint64_t)target_pid(target));
        if (target_has_started_jvm(target) &&
            (!jvm || jvm->program_number != target_program_number(target))) {
            pause_watch_forget(watch, target, now);
            add_jvm(watch, target, now);
        }
    }
    if (now < watch->polled_at + POLL_PERIOD_MS * MILLISECOND)
        return;
    watch->polled_at = now;
    map_for_each (struct watched_jvm, jvm, &watch->jvms)
        catch_up(watch, jvm, now, !jvm->is_followed);
}

void pause_watch_flush(struct pause_watch *watch, uint64_t time)
{
    map_for_each (struct watched_jvm, jvm, &watch->jvms)
        catch_up(watch, jvm, time, !jvm->is_followed);
}

void pause_watch_close(struct pause_watch *watch)
{
    map_clear(&watch->jvms, free_jvm);
}
