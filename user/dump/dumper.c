#include "dump/dumper.h"

#include <errno.h>

#include "base/clock.h"
#include "base/log.h"
#include "dump/dumped_threads.h"
#include "events/table.h"
#include "process/discover.h"
#include "record/recording.h"

enum { INTERVAL_MS = 1, PATIENCE_MS = 2000, MAX_RELEASE = 64 };

struct dumper {
    struct thread_dump *dump;
    struct thread_reader reader;
    bool has_reader;
    VECTOR(struct ownership) ownerships;
    struct map dumped, tried; /* sets of tids */
};

static void describe_jvm(struct dumper *dumper, struct jvm *jvm)
{
    char release[MAX_RELEASE];

    if (!memory_read_text(jvm->vm.memory, field_read_static(jvm->vm.memory, jvm->vm.layout.release), release,
                          sizeof(release)))
        release[0] = '\0';
    dumper->dump->release = pool_intern_text(&jvm->vm.names->strings, release);
    dumper->dump->jdk = jvm->vm.layout.jdk;
    thread_reader_init(&dumper->reader, jvm);
    dumper->has_reader = true;
}

/* A running thread whose stack is broken gets a second chance. */
static void observe(void *context, const struct walked_sample *walked)
{
    struct dumper *dumper = context;
    struct jvm *jvm = target_jvm(walked->target);
    uint32_t tid = walked->sample->tid;
    bool is_broken = walked->result.outcome != WALK_WHOLE;

    if (!jvm || !jvm->has_started || walked->sample->flags || map_get(&dumper->dumped, tid))
        return;
    if (is_broken && label_set_state(&walked->labels).kernel == KERNEL_RUNNING &&
        !map_get(&dumper->tried, tid)) {
        map_put(&dumper->tried, tid, dumper);
        return;
    }
    if (!dumper->has_reader)
        describe_jvm(dumper, jvm);

    struct dumped_thread thread;
    struct ownership ownership;
    dumped_threads_read(&dumper->reader, walked, &thread, &ownership);
    vector_push(&dumper->dump->threads, thread);
    vector_push(&dumper->ownerships, ownership);
    map_put(&dumper->dumped, tid, dumper);
}

/* Leaves the threads that are still alive and have not been dumped. */
static void keep_undumped(const struct dumper *dumper, pid_t pid, pid_list *wanted)
{
    for (size_t i = wanted->count; i--;)
        if (map_get(&dumper->dumped, (uint32_t)wanted->items[i]) ||
            !discover_has_thread(pid, wanted->items[i]))
            wanted->items[i] = wanted->items[--wanted->count];
}

static int collect(struct dumper *dumper, struct recording *recording, pid_t pid)
{
    pid_list wanted = {0};
    int error = target_set_add_jvm(recording_targets(recording), pid);

    if (error)
        return error;
    discover_threads(pid, &wanted);
    error = recording_start(recording);
    uint64_t deadline = clock_now() + PATIENCE_MS * MILLISECOND;
    for (keep_undumped(dumper, pid, &wanted); !error && wanted.count && clock_now() < deadline;
         keep_undumped(dumper, pid, &wanted))
        if (recording_run(recording, clock_now() + INTERVAL_MS * MILLISECOND, -1) != RECORDING_RUNS)
            break;
    dumper->dump->missing_threads = wanted.count;
    vector_free(&wanted);
    if (!error && !dumper->dump->threads.count)
        return log_failure(
            ESRCH, "process %d showed no thread of a started JVM; try again once it has started", pid);
    return error;
}

int dumper_take(pid_t pid, struct profile *profile, struct thread_dump *dump)
{
    struct dumper dumper = {.dump = dump};
    struct recording_options options = {
        .targets.notes_places = true, .observe = observe, .observer_context = &dumper};

    event_table_choose("wall", &options.events);
    options.events.items[0].interval = INTERVAL_MS * MILLISECOND;
    struct recording *recording = recording_new(profile, &options);

    *dump =
        (struct thread_dump){.names = &profile->names, .taken_at = clock_read(CLOCK_REALTIME), .pid = pid};
    if (!recording)
        return -EIO;
    int error = collect(&dumper, recording, pid);
    recording_free(recording);
    dumped_threads_link(dump, dumper.ownerships.items);
    thread_dump_find_deadlocks(dump);

    thread_reader_free(&dumper.reader);
    vector_free(&dumper.ownerships);
    map_clear(&dumper.dumped, NULL);
    map_clear(&dumper.tried, NULL);
    return error;
}
