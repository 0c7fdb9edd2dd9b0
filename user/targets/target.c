#include "targets/target.h"

#include <errno.h>

#include "base/clock.h"
#include "hotspot/code_sources.h"
#include "hotspot/layout_check.h"
#include "hotspot/stripped.h"
#include "process/cgroup.h"
#include "targets/budget.h"
#include "targets/config.h"
#include "targets/main_class.h"
#include "targets/precise.h"
#include "targets/thread_names.h"

enum {
    /* A JVM's first code is walked as soon as it is sampled. A program that is no JVM by then may never
     * be. */
    START_UP_MS = 3000,
    SHORT_LIFE_MS = 250,
    MAX_SLOT_SEARCHES = 64,
    NAMING_PERIOD_MS = 20,
    NAMING_PATIENCE_SECONDS = 60,
};

struct target {
    struct process process;
    struct profile *profile;
    struct target_options options;
    process_id label;
    struct walk_budget budget;

    /* Of the program that it runs now */
    unsigned program_number;
    uint64_t exec_id; /* the kernel's count; 0 until the first sample */
    uint64_t began_at, prepared_at;
    struct libraries *libraries;
    struct jvm *jvm;
    char problem[LAYOUT_PROBLEM_SIZE];
    uint64_t first_attempt_at, next_attempt_at; /* to understand the JVM */
    uint64_t next_naming_at;                    /* 0: the name stands */
    struct walker walker;
    struct precise precise;
    struct code_sources code_sources;
    bool was_seen_starting;
    struct thread_names thread_names;

    struct target_config config;
    unsigned slot_searches;
    bool has_new_config; /* BPF has not been told yet */
};

static void begin_walker(struct target *target)
{
    walker_init(&target->walker, ARCH_HOST, &target->process.memory, libraries_natives(target->libraries),
                &target->profile->names);
    target->walker.notes_places = target->options.notes_places;
    walker_set_jvm(&target->walker, target->jvm);
}

static void begin_program(struct target *target)
{
    target->began_at = clock_now();
    target->libraries = libraries_new(ARCH_HOST, &target->process, target->options.elf_cache);
    target->jvm = NULL;
    target->code_sources = (struct code_sources){0};
    target->was_seen_starting = false;
    begin_walker(target);
    target->slot_searches = 0;
    target->first_attempt_at = target->next_attempt_at = target->next_naming_at = target->prepared_at = 0;
    target->program_number++;
    target->config =
        (struct target_config){.flags = WAKE_ON_EVERY_SAMPLE, .admitted_at = target->config.admitted_at};
    target->has_new_config = true;
}

static void end_program(struct target *target)
{
    precise_release(&target->precise, &target->process, target->jvm);
    code_sources_free(&target->code_sources);
    walker_free(&target->walker);
    jvm_free(target->jvm);
    libraries_free(target->libraries);
    thread_names_clear(&target->thread_names);
}

struct target *target_open(pid_t pid, struct profile *profile, const struct target_options *options)
{
    struct target *target = alloc_zeroed(1, sizeof(*target));
    int error = process_open(&target->process, pid);
    char container[CONTAINER_ID_LENGTH + 1];

    if (error) {
        free(target);
        errno = -error;
        return NULL;
    }
    target->profile = profile;
    target->options = *options;
    target->config.admitted_at = clock_now();
    cgroup_read_container_id(&target->process, container);
    target->label = profile_intern_process(profile, (uint32_t)pid, "", container);
    begin_program(target);
    return target;
}

void target_close(struct target *target)
{
    end_program(target);
    process_close(&target->process);
    free(target);
}

pid_t target_pid(const struct target *target)
{
    return target->process.pid;
}

struct process *target_process(struct target *target)
{
    return &target->process;
}

struct memory *target_memory(struct target *target)
{
    return &target->process.memory;
}

process_id target_label(const struct target *target)
{
    return target->label;
}

unsigned target_program_number(const struct target *target)
{
    return target->program_number;
}

struct libraries *target_libraries(const struct target *target)
{
    return target->libraries;
}

const struct walker *target_walker(const struct target *target)
{
    return &target->walker;
}

const struct target_config *target_config(const struct target *target)
{
    return &target->config;
}

struct jvm *target_jvm(const struct target *target)
{
    return target->jvm;
}

const char *target_problem(const struct target *target)
{
    return target->problem;
}

bool target_has_started_jvm(const struct target *target)
{
    return target->jvm && target->jvm->has_started;
}

bool target_was_seen_starting(const struct target *target)
{
    return target->was_seen_starting;
}

bool target_is_young(const struct target *target, uint64_t now)
{
    return now < target->began_at + START_UP_MS * MILLISECOND;
}

bool target_was_jvm(const struct target *target)
{
    return target->jvm ||
           (target->first_attempt_at && clock_now() < target->first_attempt_at + SHORT_LIFE_MS * MILLISECOND);
}

/* The slot is where each thread keeps its JavaThread. It is found from a sample. */
static bool seeks_thread_slot(const struct target *target)
{
    return target_has_started_jvm(target) && !target->config.thread_slot &&
           target->slot_searches < MAX_SLOT_SEARCHES;
}

static void update_flags(struct target *target)
{
    const struct jvm *jvm = target->jvm;
    uint32_t flags = target->options.names_threads ? WAKE_ON_NEW_THREAD : 0;

    if (target_has_started_jvm(target) ? seeks_thread_slot(target) : target_is_young(target, clock_now()))
        flags |= WAKE_ON_EVERY_SAMPLE;
    /* Where the sweeps count the very cycles that free code, other collections are harmless. */
    if (jvm && !(jvm->vm.layout.sweeps_by_collection && jvm->vm.layout.code_sweeps))
        flags |= WAKE_ON_COLLECTION;
    target->has_new_config |= flags != target->config.flags;
    target->config.flags = flags;
}

/* The class that a native launcher starts may not have been loaded yet. It is sought again after twice the
 * time. */
static void name_process(struct target *target)
{
    uint64_t now = clock_now(), wait = now - target->first_attempt_at + NAMING_PERIOD_MS * MILLISECOND;
    char *name = main_class_of(target->jvm, &target->process);

    target->next_naming_at = name || wait > NAMING_PATIENCE_SECONDS * SECOND ? 0 : now + wait;
    name = name ? name : process_read_name(&target->process);
    profile_rename_process(target->profile, target->label, name);
    free(name);
}

static void note_class(void *context, uint64_t klass, const char *name)
{
    struct target *target = context;
    struct profile *profile = target->profile;

    code_sources_note_class(
        &target->code_sources, klass, name,
        names_get_string(&profile->names, profile_get_process(profile, target->label)->name),
        &profile->facts.application);
}

static void note_start(struct target *target)
{
    name_process(target);
    target->code_sources.objects.heap = &target->jvm->heap;
    target->jvm->methods.note_class = note_class;
    target->jvm->methods.context = target;
    if (target->options.is_precise)
        precise_acquire(&target->precise, &target->process, target->jvm);
    target_config_describe(&target->config, target->jvm);
    if (target->options.follows_locks)
        target_config_describe_locks(&target->config.locks, target->jvm);
    target->has_new_config = true;
}

static void attach_jvm(struct target *target)
{
    struct library *libjvm = libraries_open_jvm(target->libraries);

    if (libjvm && target->options.needs_private_symbols)
        stripped_recover_symbols(libjvm);
    target->jvm = jvm_attach(ARCH_HOST, &target->process.memory, libraries_natives(target->libraries),
                             &target->profile->names, target->problem);
    if (target->jvm && !layout_check(target->jvm, target->problem)) {
        jvm_free(target->jvm);
        target->jvm = NULL;
    }
    walker_set_jvm(&target->walker, target->jvm);
}

bool target_find_jvm(struct target *target)
{
    uint64_t now = clock_now();
    bool had_started = target_has_started_jvm(target);

    if (target->jvm) {
        jvm_follow_start(target->jvm);
    } else if (now >= target->next_attempt_at && libraries_have_jvm(target->libraries)) {
        target->first_attempt_at = target->first_attempt_at ? target->first_attempt_at : now;
        attach_jvm(target);
        /* The tables are filled in moments after the library is mapped. Ones that stay wrong are tried
         * rarely. */
        target->next_attempt_at = now + (now - target->began_at) / 16;
    }
    target->was_seen_starting |= !target_has_started_jvm(target);
    if (!had_started && target_has_started_jvm(target))
        note_start(target);
    update_flags(target);
    return target->jvm;
}

void target_prepare(struct target *target, const struct sample *sample)
{
    if (target->exec_id && sample->exec_id > target->exec_id) {
        end_program(target);
        process_note_exec(&target->process);
        begin_program(target);
    }
    if (sample->exec_id > target->exec_id)
        target->exec_id = sample->exec_id;

    if (sample->header.time > target->prepared_at) {
        target->prepared_at = clock_now();
        libraries_recheck(target->libraries);
        if (!target_has_started_jvm(target))
            target_find_jvm(target);
        else if (target->next_naming_at && target->prepared_at >= target->next_naming_at)
            name_process(target);
    }
    if (seeks_thread_slot(target) && !(sample->flags & SAMPLE_WITHOUT_STACK)) {
        target->slot_searches++;
        target->config.thread_slot =
            threads_find_slot(&target->jvm->vm, sample->thread_pointer, sample->inner_tid);
        target->has_new_config |= target->config.thread_slot != 0;
        update_flags(target);
    }
}

bool target_is_urgent(const struct target *target, uint64_t now)
{
    return target->jvm && epochs_is_unloading(&target->jvm->epochs, now);
}

void target_send_config(struct target *target, struct programs *programs)
{
    if (target->has_new_config)
        target->has_new_config = programs_set_target(programs, target->process.pid, &target->config) != 0;
}

void target_note_idle_class(struct target *target, uint64_t klass)
{
    __u64 *known = target->config.locks.idle_classes, *last = known + IDLE_CLASSES - 1;

    while (known < last && *known && *known != klass)
        known++;
    target->has_new_config |= !*known;
    *known = *known ? *known : klass;
}

/* Drops all that is cached of the JVM's code and classes. */
static void forget_code(struct target *target)
{
    walker_free(&target->walker);
    objects_free(&target->code_sources.objects);
    if (target->jvm)
        jvm_forget_names(target->jvm);
    begin_walker(target);
    budget_note_empty_caches(&target->budget, &target->process);
}

struct walk_result target_walk(struct target *target, const struct snapshot *snapshot, frame_list *frames)
{
    if (budget_has_full_caches(&target->budget, &target->process))
        forget_code(target);
    if (!budget_begin_walk(&target->budget, &target->process)) {
        vector_push(frames, names_plain_frame(&target->profile->names, FRAME_MARKER, "[broken: too costly]"));
        return (struct walk_result){WALK_TOO_COSTLY, false};
    }
    struct walk_result result = walker_walk(&target->walker, snapshot, frames);
    budget_end_walk(&target->budget, &target->process);
    return result;
}

uint64_t target_find_jvm_thread(struct target *target, const struct sample *sample)
{
    if (!target->config.thread_slot || sample->flags & SAMPLE_WITHOUT_STACK)
        return 0;
    return memory_read_word(&target->process.memory,
                            sample->thread_pointer + (__u64)target->config.thread_slot);
}

thread_id target_name_thread(struct target *target, const struct sample *sample)
{
    if (!target->options.names_threads)
        return 0;
    thread_id known = thread_names_find(&target->thread_names, sample);
    if (known)
        return known;
    /* The first samples are taken before BPF knows where to look. */
    uint64_t jvm_thread = sample->jvm_thread ? sample->jvm_thread : target_find_jvm_thread(target, sample);
    return thread_names_read(&target->thread_names, target->profile, target->jvm, jvm_thread, sample);
}

void target_forget_thread(struct target *target, uint32_t tid)
{
    thread_names_forget(&target->thread_names, tid);
}

void target_carry(struct target *target, struct merger *merger, bool forgets_names)
{
    target->label = merger_process(merger, target->label);
    thread_names_clear(&target->thread_names);
    if (forgets_names)
        forget_code(target);
}
