#include "pipeline/thread_names.h"

#include "base/clock.h"

struct known_thread {
    thread_id id;
    bool has_java_name;
    uint64_t first_seen_at, read_at;
    uint64_t jvm_thread;
    char comm[sizeof(((struct sample *)0)->comm) + 1];
};

/* A thread that renames itself also renames its task, except on JDK 8 and when it was attached. So names are
 * read again from time to time: often while a thread is young, and then once a second. */
static bool is_current(const struct known_thread *known, const struct sample *sample, uint64_t jvm_thread)
{
    uint64_t lasts = (known->read_at - known->first_seen_at) / 2;

    return known->id && memcmp(known->comm, sample->comm, sizeof(sample->comm)) == 0 &&
           (!jvm_thread || jvm_thread == known->jvm_thread) &&
           sample->header.time < known->read_at + (lasts < SECOND ? lasts : SECOND);
}

thread_id thread_names_find(struct subject *subject, const struct sample *sample)
{
    struct known_thread *known = map_get(&subject->threads, sample->tid);
    const struct jvm *jvm = subject->jvm;
    uint64_t jvm_thread = sample->jvm_thread;

    if (!known) {
        known = alloc_zeroed(1, sizeof(*known));
        known->first_seen_at = known->read_at = sample->header.time;
        map_put(&subject->threads, sample->tid, known);
    }
    if (is_current(known, sample, jvm_thread))
        return known->id;

    /* The first samples are taken before BPF knows where to look. */
    if (!jvm_thread && subject->config.thread_slot)
        jvm_thread = memory_read_word(&subject->process.memory,
                                      sample->thread_pointer + (__u64)subject->config.thread_slot);
    char *name = jvm_thread && jvm && jvm->has_started
                     ? threads_read_name(&jvm->heap, jvm->thread_name_field, jvm_thread, sample->inner_tid)
                     : NULL;
    /* A thread that has ended since keeps the name that it had. */
    bool keeps_name =
        !name && known->has_java_name && memcmp(known->comm, sample->comm, sizeof(sample->comm)) == 0;
    memcpy(known->comm, sample->comm, sizeof(sample->comm));
    known->jvm_thread = jvm_thread;
    known->read_at = clock_now();
    if (!keeps_name) {
        known->has_java_name = name;
        known->id =
            profile_intern_thread(subject->profile, sample->pid, sample->tid, name ? name : known->comm);
    }
    free(name);
    return known->id;
}
