/* Everything reaches userspace through one ring buffer, whose records must have a size that the verifier
 * knows. Memory that does not fit into its sample is therefore sent ahead of it, a page to a record. */
#pragma once

#include "bpf/registers.bpf.h"
#include "bpf/sample.h"

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

const volatile __u64 ring_size;
const volatile struct capture_settings settings;

/* The size of a map that only some recordings need */
enum { RESIZED_WHEN_USED = 1 };

__u64 lost_samples;

static __always_inline bool count_lost(void)
{
    __sync_fetch_and_add(&lost_samples, 1);
    return false;
}

static __always_inline void fill_header(struct record_header *header, enum record_type type, __u64 time)
{
    header->type = type;
    header->time = time;
}

static __always_inline __u64 read_user_word(__u64 address)
{
    __u64 value;
    bpf_probe_read_user(&value, sizeof(value), (void *)address);
    return value;
}

/* Returns NULL if the ring is full. */
static __always_inline struct thread_event *begin_thread_event(enum record_type type, __u64 time, __u32 pid,
                                                               __u32 tid)
{
    struct thread_event *event = bpf_ringbuf_reserve(&ring, sizeof(*event), 0);

    if (!event)
        return NULL;
    fill_header(&event->header, type, time);
    event->pid = pid;
    event->tid = tid;
    return event;
}

enum { RING_FULL = -1 };

static __always_inline __u64 count_pieces(__u64 start, __u64 size)
{
    return (start % PIECE_SIZE + size + PIECE_SIZE - 1) / PIECE_SIZE;
}

/* The next two are global so that the verifier checks each once. They return how many pieces they have sent,
 * or RING_FULL. */

__noinline int send_piece(__u64 snapshot_id, __u32 kind, __u64 start, __u64 size, __u64 index)
{
    __u64 from = (start & -(__u64)PIECE_SIZE) + index * PIECE_SIZE;
    __u64 to = from + PIECE_SIZE;
    if (from < start)
        from = start;
    if (to > start + size)
        to = start + size;
    __u64 length = to - from;
    barrier_var(length);
    if (length > PIECE_SIZE)
        return 0;

    struct piece *piece = bpf_ringbuf_reserve(&ring, sizeof(*piece), 0);
    if (!piece)
        return RING_FULL;
    if (bpf_probe_read_user(piece->bytes, length, (void *)from)) {
        bpf_ringbuf_discard(piece, BPF_RB_NO_WAKEUP);
        return 0;
    }
    fill_header(&piece->header, RECORD_PIECE, 0);
    piece->snapshot_id = snapshot_id;
    piece->region_start = start;
    piece->region_size = size;
    piece->region_kind = kind;
    piece->offset = from - start;
    piece->size = length;
    bpf_ringbuf_submit(piece, BPF_RB_NO_WAKEUP);
    return 1;
}

__noinline int send_region(__u64 snapshot_id, __u32 kind, __u64 start, __u64 size)
{
    __u64 count = count_pieces(start, size);
    int pieces = 0;

    for (__u64 index = 0; index < count && index <= SAMPLE_STACK_LIMIT / PIECE_SIZE; index++) {
        int sent = send_piece(snapshot_id, kind, start, size, index);
        if (sent < 0)
            return RING_FULL;
        pieces += sent;
    }
    return pieces;
}
