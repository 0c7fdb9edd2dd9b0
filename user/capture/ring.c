#include "capture/ring.h"

#include <errno.h>

#include "base/clock.h"
#include "base/log.h"
#include "capture/skeleton.h"

/* Ends a drain that would otherwise chase a producer for ever. */
enum { CAUGHT_UP = -EINTR };
enum { OPEN_SNAPSHOTS_PER_CPU = 8 };

struct sample_ring {
    const struct capture_bpf *bpf;
    struct ring_handlers handlers;
    struct ring_buffer *buffer;
    struct assemblies assemblies;
    uint64_t drain_started_at;
};

static int receive(void *context, void *data, size_t size)
{
    struct sample_ring *ring = context;
    const struct record_header *header = data;

    (void)size;
    if (header->type == RECORD_PIECE)
        assemblies_add(&ring->assemblies, data);
    else if (header->type == RECORD_SAMPLE)
        ring->handlers.take_sample(ring->handlers.context, data, assemblies_take(&ring->assemblies, data));
    else if (header->type == RECORD_PAUSES)
        ring->handlers.take_pauses(ring->handlers.context, data);
    else
        ring->handlers.take_thread_event(ring->handlers.context, data);
    return header->time > ring->drain_started_at + MILLISECOND ? CAUGHT_UP : 0;
}

struct sample_ring *ring_open(const struct programs *programs, const struct ring_handlers *handlers)
{
    struct sample_ring *ring = alloc_zeroed(1, sizeof(*ring));

    ring->bpf = programs_skeleton(programs);
    ring->handlers = *handlers;
    ring->assemblies.limit = OPEN_SNAPSHOTS_PER_CPU * programs_cpu_count(programs);
    ring->buffer = ring_buffer__new(bpf_map__fd(ring->bpf->maps.ring), receive, ring, NULL);
    if (ring->buffer)
        return ring;
    log_line("cannot map the ring buffer: %s; raise the limit on memory", strerror(errno));
    free(ring);
    return NULL;
}

void ring_close(struct sample_ring *ring)
{
    if (!ring)
        return;
    ring_buffer__free(ring->buffer);
    assemblies_free(&ring->assemblies);
    free(ring);
}

int ring_wakeup_fd(const struct sample_ring *ring)
{
    return ring_buffer__epoll_fd(ring->buffer);
}

void ring_drain(struct sample_ring *ring)
{
    ring->drain_started_at = clock_now();
    ring_buffer__consume(ring->buffer);
}

uint64_t ring_count_lost(const struct sample_ring *ring)
{
    return ring->bpf->bss->lost_samples;
}

uint64_t ring_count_shed(const struct sample_ring *ring)
{
    return ring->bpf->bss->shed_samples;
}
