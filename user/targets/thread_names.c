#include "targets/thread_names.h"

#include "base/clock.h"

struct known_thread {
    thread_id id;
    bool has_java_name;
    uint64_t first_seen_at, read_at;
    uint64_t jvm_thread;
    char comm[sizeof(((struct sample *)0)->comm) + 1];
};

static bool has_same_comm(const struct known_thread *known, const struct sample *sample)
{
    return memcmp(known->comm, sample->comm, sizeof(sample->comm)) == 0;
}

/* A thread that renames itself also renames its task, except on JDK 8 and when it was attached. So names are
 * read again from time to time: often while a thread is young, and then once a second. */
thread_id thread_names_find(const struct thread_names *names, const struct sample *sample)
{
    const struct known_thread *known = map_get(&names->by_tid, sample->tid);

    if (!known || !has_same_comm(known, sample) ||
        (sample->jvm_thread && sample->jvm_thread != known->jvm_thread))
        return 0;
    uint64_t lasts = (known->read_at - known->first_seen_at) / 2;
    return sample->header.time < known->read_at + (lasts < SECOND ? lasts : SECOND) ? known->id : 0;
}

thread_id thread_names_read(struct thread_names *names, struct profile *profile, const struct jvm *jvm,
                            uint64_t jvm_thread, const struct sample *sample)
{
    struct known_thread *known = map_get(&names->by_tid, sample->tid);

    if (!known) {
        known = alloc_zeroed(1, sizeof(*known));
        known->first_seen_at = sample->header.time;
        map_put(&names->by_tid, sample->tid, known);
    }
    char *name = jvm_thread && jvm && jvm->has_started
                     ? threads_read_name(&jvm->heap, jvm->thread_name_field, jvm_thread, sample->inner_tid)
                     : NULL;
    /* A thread that has ended since keeps the name that it had. */
    bool keeps_name = !name && known->has_java_name && has_same_comm(known, sample);
    memcpy(known->comm, sample->comm, sizeof(sample->comm));
    known->jvm_thread = jvm_thread;
    known->read_at = clock_now();
    if (!keeps_name) {
        known->has_java_name = name;
        known->id = profile_intern_thread(profile, sample->pid, sample->tid, name ? name : known->comm);
    }
    free(name);
    return known->id;
}

void thread_names_forget(struct thread_names *names, uint32_t tid)
{
    free(map_remove(&names->by_tid, tid));
}

void thread_names_clear(struct thread_names *names)
{
    map_clear(&names->by_tid, free);
}
