#include "pipeline/allocations.h"

#include <unistd.h>

#include "base/clock.h"

typedef struct memory object_memory;
#define read_object_word memory_read_word
#include "bpf/objects.h"

/* By then the thread has been let go, and has written the object's header. */
enum { INITIALISATION_MICROSECONDS = 100 };

void allocations_watch_thread(struct capture *capture, struct subject *subject, const struct sample *sample)
{
    const struct allocation_path *path = &subject->config.allocation;
    struct memory *memory = &subject->process.memory;

    if (!subject->config.thread_slot || sample->flags & SAMPLE_WITHOUT_STACK)
        return;
    uint64_t thread = memory_read_word(memory, sample->thread_pointer + (__u64)subject->config.thread_slot);
    if (!thread || (!path->refill_statistic && !memory_read_word(memory, thread + path->tlab_start)))
        return;
    /* With no time, it gives way to any request of BPF's. */
    capture_watch(capture, &(struct watch_request){
                               .pid = sample->pid,
                               .tid = sample->tid,
                               .kind = WATCH_FIELD,
                               .addresses = {thread + path->tlab_top,
                                             path->refill_statistic ? thread + path->refill_statistic : 0,
                                             path->outside_statistic ? thread + path->outside_statistic : 0},
                           });
}

static uint64_t read_class(struct subject *subject, const struct object_hint *hint)
{
    uint32_t nearest = NO_OBJECT_START;
    uint64_t klass = 0;

    for (size_t i = 0; i < OBJECT_HINT_WORDS; i++) {
        uint64_t found = hint->distances[i] < nearest
                             ? class_of_object_between(&subject->process.memory, &subject->config.heap,
                                                       hint->address - hint->distances[i], hint->end)
                             : 0;
        if (found) {
            klass = found;
            nearest = hint->distances[i];
        }
    }
    return klass;
}

uint64_t allocations_find_class(const struct capture *capture, struct subject *subject,
                                const struct sample *sample)
{
    uint64_t klass;

    if (capture_final_class(capture, sample, &klass))
        return klass;
    if (clock_now() < sample->header.time + INITIALISATION_MICROSECONDS * MICROSECOND)
        usleep(INITIALISATION_MICROSECONDS);
    klass = read_class(subject, &sample->hint);
    /* After a collection another object may be in its place, and what BPF saw at the hit is the safer. */
    bool is_in_place =
        memory_read_integer(&subject->process.memory, subject->config.counter_addresses[COUNTER_COLLECTIONS],
                            sizeof(uint32_t)) == sample->counters[COUNTER_COLLECTIONS];
    return klass && (is_in_place || !sample->klass) ? klass : sample->klass;
}
