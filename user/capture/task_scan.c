#include "capture/task_scan.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <unistd.h>

#include "capture/skeleton.h"

void task_scan_open_absent(struct task_scan *scan, struct programs *programs, struct sample_ring *ring,
                           uint64_t shortest)
{
    struct bpf_link *iterator = programs_task_iterator(programs);

    scan->bpf = programs_skeleton(programs);
    scan->ring = ring;
    scan->fd = iterator ? bpf_iter_create(bpf_link__fd(iterator)) : -1;
    scan->sample = alloc_zeroed(1, sizeof(struct sample) + SAMPLE_STACK_LIMIT);
    scan->size = scan->taken = 0;
    scan->bpf->bss->shortest_scanned_absence = shortest;
}

void task_scan_open_all(struct task_scan *scan, struct programs *programs, struct sample_ring *ring)
{
    task_scan_open_absent(scan, programs, ring, 0);
    scan->bpf->bss->is_listing_threads = true;
}

/* Returns false at the end. */
static bool read_more(struct task_scan *scan)
{
    scan->size -= scan->taken;
    memmove(scan->records, scan->records + scan->taken, scan->size);
    scan->taken = 0;

    ssize_t size = read(scan->fd, scan->records + scan->size, sizeof(scan->records) - scan->size);
    /* The kernel gives up for the moment after a million tasks that yield nothing. */
    bool goes_on = size > 0 || (size < 0 && errno == EAGAIN);
    scan->size += size > 0 ? (size_t)size : 0;
    ring_drain(scan->ring);
    return goes_on;
}

struct sample *task_scan_next(struct task_scan *scan)
{
    while (scan->size - scan->taken < SCANNED_SIZE)
        if (scan->fd < 0 || !read_more(scan))
            return NULL;
    scan->taken += SCANNED_SIZE;
    return memcpy(scan->sample, scan->records + scan->taken - SCANNED_SIZE, SCANNED_SIZE);
}

bool task_scan_is_still_absent(const struct task_scan *scan)
{
    const struct sample *sample = scan->sample;
    struct switch_state state;

    return bpf_map__lookup_elem(scan->bpf->maps.switch_states, &sample->kernel_tid,
                                sizeof(sample->kernel_tid), &state, sizeof(state), 0) == 0 &&
           state.left_at == sample->header.time;
}

void task_scan_close(struct task_scan *scan)
{
    if (scan->fd >= 0)
        close(scan->fd);
    free(scan->sample);
    scan->bpf->bss->is_listing_threads = false;
    scan->bpf->bss->has_begun = true;
}

uint64_t task_scan_count_unsampled(const struct programs *programs)
{
    return programs_skeleton(programs)->bss->unsampled_absences;
}
