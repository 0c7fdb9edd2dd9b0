#include "pipeline/subject.h"

#include <errno.h>

#include "base/clock.h"
#include "pipeline/target_config.h"
#include "target/cgroup.h"

enum {
    /* A JVM's first code is walked as soon as it is sampled. A program that is no JVM by then may never be.
     */
    START_UP_MS = 3000,
    SHORT_LIFE_MS = 250,
    MAX_SLOT_SEARCHES = 64,
};

static void begin_walker(struct subject *subject)
{
    walker_init(&subject->walker, ARCH_HOST, &subject->process.memory, libraries_natives(subject->libraries),
                &subject->profile->names);
    subject->walker.notes_places = subject->options.notes_places;
    walker_set_jvm(&subject->walker, subject->jvm);
}

static void begin_program(struct subject *subject)
{
    subject->began_at = clock_now();
    subject->libraries = libraries_new(ARCH_HOST, &subject->process, subject->options.shelf);
    subject->jvm = NULL;
    begin_walker(subject);
    subject->slot_searches = 0;
    subject->first_attempt_at = subject->next_attempt_at = subject->prepared_at = 0;
    subject->has_tried_hooks = false;
    subject->config =
        (struct target_config){.flags = WAKE_ON_EVERY_SAMPLE, .admitted_at = subject->config.admitted_at};
    subject->has_new_config = true;
}

static void end_program(struct subject *subject)
{
    precise_release(&subject->precise, &subject->process, subject->jvm);
    walker_free(&subject->walker);
    jvm_free(subject->jvm);
    libraries_free(subject->libraries);
    map_clear(&subject->threads, free);
}

struct subject *subject_open(pid_t pid, struct profile *profile, const struct subject_options *options)
{
    struct subject *subject = alloc_zeroed(1, sizeof(*subject));
    int error = process_open(&subject->process, pid);
    char container[CONTAINER_ID_LENGTH + 1];

    if (error) {
        free(subject);
        errno = -error;
        return NULL;
    }
    subject->profile = profile;
    subject->options = *options;
    subject->config.admitted_at = clock_now();
    cgroup_read_container_id(&subject->process, container);
    subject->label = profile_intern_process(profile, (uint32_t)pid, "", container);
    begin_program(subject);
    return subject;
}

void subject_close(struct subject *subject)
{
    end_program(subject);
    process_close(&subject->process);
    free(subject);
}

bool subject_is_young(const struct subject *subject, uint64_t now)
{
    return now < subject->began_at + START_UP_MS * MILLISECOND;
}

bool subject_was_jvm(const struct subject *subject)
{
    return subject->jvm || (subject->first_attempt_at &&
                            clock_now() < subject->first_attempt_at + SHORT_LIFE_MS * MILLISECOND);
}

static void update_flags(struct subject *subject)
{
    const struct jvm *jvm = subject->jvm;
    uint32_t flags = subject->options.names_threads ? WAKE_ON_NEW_THREAD : 0;

    if (jvm && jvm->has_started ? !subject->config.thread_slot && subject->slot_searches < MAX_SLOT_SEARCHES
                                : subject_is_young(subject, clock_now()))
        flags |= WAKE_ON_EVERY_SAMPLE;
    /* Where the sweeps count the very cycles that free code, other collections are harmless. */
    if (jvm && !(jvm->vm.layout.sweeps_by_collection && jvm->vm.layout.code_sweeps))
        flags |= WAKE_ON_COLLECTION;
    subject->has_new_config |= flags != subject->config.flags;
    subject->config.flags = flags;
}

static void note_start(struct subject *subject)
{
    char *name = jvm_read_main(subject->jvm);

    profile_rename_process(subject->profile, subject->label, name ? name : "");
    free(name);
    if (subject->options.is_precise)
        precise_acquire(&subject->precise, &subject->process, subject->jvm);
    target_config_describe(&subject->config, subject->jvm);
    if (subject->options.follows_locks)
        target_config_describe_locks(&subject->config.locks, subject->jvm);
    subject->has_new_config = true;
}

bool subject_find_jvm(struct subject *subject)
{
    uint64_t now = clock_now();
    bool had_started = subject->jvm && subject->jvm->has_started;

    if (subject->jvm) {
        jvm_follow_start(subject->jvm);
    } else if (now >= subject->next_attempt_at && libraries_have_jvm(subject->libraries)) {
        subject->first_attempt_at = subject->first_attempt_at ? subject->first_attempt_at : now;
        subject->jvm = jvm_attach(ARCH_HOST, &subject->process.memory, libraries_natives(subject->libraries),
                                  &subject->profile->names, subject->problem);
        walker_set_jvm(&subject->walker, subject->jvm);
        /* The tables are filled in moments after the library is mapped. Ones that stay wrong are tried
         * rarely. */
        subject->next_attempt_at = now + (now - subject->began_at) / 16;
    }
    if (!had_started && subject->jvm && subject->jvm->has_started)
        note_start(subject);
    update_flags(subject);
    return subject->jvm;
}

void subject_prepare(struct subject *subject, const struct sample *sample)
{
    if (subject->exec_id && sample->exec_id > subject->exec_id) {
        end_program(subject);
        process_note_exec(&subject->process);
        begin_program(subject);
    }
    if (sample->exec_id > subject->exec_id)
        subject->exec_id = sample->exec_id;

    if (sample->header.time > subject->prepared_at) {
        subject->prepared_at = clock_now();
        libraries_recheck(subject->libraries);
        if (!subject->jvm || !subject->jvm->has_started)
            subject_find_jvm(subject);
    }
    if (!subject->config.thread_slot && subject->jvm && subject->jvm->has_started &&
        !(sample->flags & SAMPLE_WITHOUT_STACK) && subject->slot_searches < MAX_SLOT_SEARCHES) {
        subject->slot_searches++;
        subject->config.thread_slot =
            threads_find_slot(&subject->jvm->vm, sample->thread_pointer, sample->inner_tid);
        subject->has_new_config |= subject->config.thread_slot != 0;
        update_flags(subject);
    }
}

bool subject_is_urgent(const struct subject *subject, uint64_t now)
{
    return subject->jvm && epochs_is_unloading(&subject->jvm->epochs, now);
}

void subject_note_idle_class(struct subject *subject, uint64_t klass)
{
    __u64 *known = subject->config.locks.idle_classes, *last = known + IDLE_CLASSES - 1;

    while (known < last && *known && *known != klass)
        known++;
    subject->has_new_config |= !*known;
    *known = *known ? *known : klass;
}

void subject_forget_code(struct subject *subject)
{
    walker_free(&subject->walker);
    if (subject->jvm)
        jvm_forget_names(subject->jvm);
    begin_walker(subject);
    subject->bulk_bytes_forgotten = subject->process.bulk_bytes;
}

void subject_renew(struct subject *subject, struct merger *merger, bool forgets_names)
{
    subject->label = merger_process(merger, subject->label);
    map_clear(&subject->threads, free);
    if (forgets_names)
        subject_forget_code(subject);
}
