#include "pipeline/dumper.h"

#include <errno.h>

#include "base/clock.h"
#include "base/log.h"
#include "pipeline/dumped_threads.h"
#include "pipeline/recording.h"
#include "target/discover.h"
#include "target/nearby_reads.h"

enum { INTERVAL_MS = 1, PATIENCE_MS = 2000, MAX_RELEASE = 64 };

struct dumper {
    struct thread_dump *dump;
    struct objects objects;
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
    dumper->objects.heap = &jvm->heap;
}

/* A running thread whose stack is broken gets a second chance. */
static void observe(void *context, const struct walked_sample *walked)
{
    struct dumper *dumper = context;
    struct jvm *jvm = walked->subject->jvm;
    uint32_t tid = walked->sample->tid;
    bool is_broken = walked->outcome != WALK_WHOLE;

    if (!jvm || !jvm->has_started || walked->sample->flags || map_get(&dumper->dumped, tid))
        return;
    if (is_broken && walked->state.kernel == KERNEL_RUNNING && !map_get(&dumper->tried, tid)) {
        map_put(&dumper->tried, tid, dumper);
        return;
    }
    if (!dumper->objects.heap)
        describe_jvm(dumper, jvm);

    struct dumped_thread thread;
    struct ownership ownership;
    struct nearby_reads reads;
    nearby_reads_init(&reads, jvm->vm.memory);
    jvm->vm.memory = &reads.memory;
    dumped_threads_read(&dumper->objects, walked, &thread, &ownership);
    jvm->vm.memory = reads.source;
    vector_push(&dumper->dump->threads, thread);
    vector_push(&dumper->ownerships, ownership);
    map_put(&dumper->dumped, tid, dumper);
}

/* Leaves the threads that are still alive and have not been dumped. */
static void strike_off(const struct dumper *dumper, pid_t pid, pid_list *wanted)
{
    for (size_t i = wanted->count; i--;)
        if (map_get(&dumper->dumped, (uint32_t)wanted->items[i]) ||
            !discover_has_thread(pid, wanted->items[i]))
            wanted->items[i] = wanted->items[--wanted->count];
}

static int collect(struct dumper *dumper, struct recording *recording, pid_t pid)
{
    pid_list wanted = {0};
    int error = recording_add_jvm(recording, pid);

    if (error)
        return error;
    discover_threads(pid, &wanted);
    error = recording_start(recording);
    uint64_t deadline = clock_now() + PATIENCE_MS * MILLISECOND;
    for (strike_off(dumper, pid, &wanted); !error && wanted.count && clock_now() < deadline;
         strike_off(dumper, pid, &wanted))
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
    struct event wall = event_named("wall");

    wall.interval = INTERVAL_MS * MILLISECOND;
    struct recording *recording =
        recording_new(profile, &(struct recording_options){.events = {{wall}, 1},
                                                           .subjects.notes_places = true,
                                                           .observe = observe,
                                                           .observer_context = &dumper});

    *dump =
        (struct thread_dump){.names = &profile->names, .taken_at = clock_read(CLOCK_REALTIME), .pid = pid};
    int error = collect(&dumper, recording, pid);
    recording_free(recording);
    dumped_threads_link(dump, dumper.ownerships.items);
    thread_dump_find_deadlocks(dump);

    objects_free(&dumper.objects);
    vector_free(&dumper.ownerships);
    map_clear(&dumper.dumped, NULL);
    map_clear(&dumper.tried, NULL);
    return error;
}
