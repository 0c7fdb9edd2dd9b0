#include "pipeline/subject.h"

#include <errno.h>

#include "base/clock.h"
#include "base/log.h"

enum {
    /* A JVM's first code is walked as soon as it is sampled. A program that is no JVM by then may never be.
     */
    START_UP_MS = 3000,
    MAX_SLOT_SEARCHES = 64,
};

static void begin_program(struct subject *subject)
{
    subject->began_at = clock_now();
    subject->libraries = libraries_new(ARCH_HOST, &subject->process);
    walker_init(&subject->walker, ARCH_HOST, &subject->process.memory, libraries_natives(subject->libraries),
                &subject->profile->names);
    subject->walker.notes_places = subject->options.notes_places;
    subject->jvm = NULL;
    subject->thread_slot = 0;
    subject->slot_searches = 0;
    subject->next_attempt_at = subject->prepared_at = 0;
    subject->has_set_flag = false;
    subject->config = (struct target_config){.flags = WAKE_ON_EVERY_SAMPLE};
    subject->has_new_config = true;
}

static void end_program(struct subject *subject)
{
    walker_free(&subject->walker);
    jvm_free(subject->jvm);
    libraries_free(subject->libraries);
    map_clear(&subject->threads, free);
}

struct subject *subject_open(pid_t pid, struct profile *profile, const struct subject_options *options)
{
    struct subject *subject = alloc_zeroed(1, sizeof(*subject));
    int error = process_open(&subject->process, pid);

    if (error) {
        free(subject);
        errno = -error;
        return NULL;
    }
    subject->profile = profile;
    subject->options = *options;
    begin_program(subject);
    return subject;
}

/* After an exec that no sample has shown, the address would be another program's. */
static bool still_has_flag(struct subject *subject)
{
    struct flags flags;

    flags_read(&subject->jvm->vm, &flags);
    return flags.address[FLAG_DEBUG_NON_SAFEPOINTS] == subject->jvm->flags.address[FLAG_DEBUG_NON_SAFEPOINTS];
}

void subject_close(struct subject *subject)
{
    if (subject->has_set_flag && !process_has_exited(&subject->process) && still_has_flag(subject))
        process_write_byte(&subject->process, subject->jvm->flags.address[FLAG_DEBUG_NON_SAFEPOINTS], 0);
    end_program(subject);
    process_close(&subject->process);
    free(subject);
}

static void make_precise(struct subject *subject)
{
    const struct flags *flags = &subject->jvm->flags;

    if (!subject->options.is_precise || flags->is_set[FLAG_DEBUG_NON_SAFEPOINTS])
        return;
    subject->has_set_flag =
        process_write_byte(&subject->process, flags->address[FLAG_DEBUG_NON_SAFEPOINTS], 1);
    if (!subject->has_set_flag)
        log_line("--precise could not set DebugNonSafepoints in process %d; start it with "
                 "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints",
                 subject->process.pid);
}

static struct chunk_path chunk_path_of(const struct jvm *jvm)
{
    const struct continuations *continuations = &jvm->continuations;

    return (struct chunk_path){
        .heap_base = jvm->heap.reference_base,
        .heap_shift = jvm->heap.reference_shift,
        .encoding = jvm->heap.has_compressed_references ? REFERENCE_COMPRESSED
                    : jvm->heap.has_coloured_references ? REFERENCE_COLOURED
                                                        : REFERENCE_PLAIN,
        .thread_entry = continuations->thread_entry,
        .entry_continuation = ENTRY_CONTINUATION_OFFSET,
        .continuation_tail = continuations->tail,
        .chunk_parent = continuations->chunk_parent,
        .chunk_sp = continuations->chunk_sp,
        .chunk_bottom = continuations->chunk_bottom,
        .chunk_words = continuations->chunk_words,
    };
}

static void update_config(struct subject *subject)
{
    const struct jvm *jvm = subject->jvm;
    struct target_config config = {.flags = subject->options.names_threads ? WAKE_ON_NEW_THREAD : 0};

    if (jvm && jvm->has_started) {
        const struct layout *layout = &jvm->vm.layout;
        config.thread_slot = subject->thread_slot;
        config.window_offset = jvm->window_offset;
        config.window_size = jvm->window_size;
        config.vframe_array_field = (uint32_t)layout->thread_vframe_array.offset;
        config.vframe_array_size = (uint32_t)(layout->deoptimized_caller.offset + layout->frame_size);
        config.counter_addresses[COUNTER_COLLECTIONS] = jvm->epochs.collections_address;
        config.counter_addresses[COUNTER_SWEEPS] = layout->code_sweeps;
        config.chunks = chunk_path_of(jvm);
    }
    if (jvm && jvm->has_started ? !subject->thread_slot && subject->slot_searches < MAX_SLOT_SEARCHES
                                : clock_now() < subject->began_at + START_UP_MS * MILLISECOND)
        config.flags |= WAKE_ON_EVERY_SAMPLE;
    subject->has_new_config |= memcmp(&config, &subject->config, sizeof(config)) != 0;
    subject->config = config;
}

bool subject_find_jvm(struct subject *subject)
{
    uint64_t now = clock_now();
    bool had_started = subject->jvm && subject->jvm->has_started;

    if (subject->jvm) {
        jvm_follow_start(subject->jvm);
    } else if (now >= subject->next_attempt_at && libraries_have_jvm(subject->libraries)) {
        subject->jvm = jvm_attach(ARCH_HOST, &subject->process.memory, libraries_natives(subject->libraries),
                                  &subject->profile->names, subject->problem);
        walker_set_jvm(&subject->walker, subject->jvm);
        /* The tables are filled in moments after the library is mapped. Ones that stay wrong are tried
         * rarely. */
        subject->next_attempt_at = now + (now - subject->began_at) / 16;
    }
    if (!had_started && subject->jvm && subject->jvm->has_started)
        make_precise(subject);
    update_config(subject);
    return subject->jvm;
}

void subject_prepare(struct subject *subject, const struct sample *sample)
{
    if (subject->exec_id && sample->exec_id > subject->exec_id) {
        end_program(subject);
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
    if (!subject->thread_slot && subject->jvm && subject->jvm->has_started && !sample->flags &&
        subject->slot_searches < MAX_SLOT_SEARCHES) {
        subject->slot_searches++;
        subject->thread_slot =
            threads_find_slot(&subject->jvm->vm, sample->thread_pointer, sample->inner_tid);
        update_config(subject);
    }
}

bool subject_is_urgent(const struct subject *subject, uint64_t now)
{
    return subject->jvm && epochs_is_unloading(&subject->jvm->epochs, now);
}
