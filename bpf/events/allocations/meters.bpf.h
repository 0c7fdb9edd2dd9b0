/* Most objects are allocated unseen, but the JVM counts each thread's bytes. A meter follows one thread's
 * count, and knows which of the bytes to come is to be sampled next. */
#pragma once

#include "bpf/snapshot.bpf.h"
#include "bpf/strides.bpf.h"

struct meter {
    __u64 jvm_thread;
    __u64 counted;                         /* the thread's count of bytes, as far as it has been dealt with */
    __u64 tlab_start, tlab_top, tlab_size; /* when it was counted */
    struct stride stride;                  /* of the bytes that pass no probe */
    __u64 watched;

    __u64 backlog;        /* bytes that were picked and not caught */
    __u64 seen;           /* bytes since the thread last allocated out of sight */
    __u64 backlog_factor; /* how much of the backlog a byte takes along; 0: one object takes it all */
    __u32 has_overflowed; /* an object has not fitted into the present TLAB */

    /* The last object that hit the watchpoint, until its class has been read again */
    __u32 collections;
    __u64 snapshot_id, klass;
    struct object_hint hint;
};

struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, RESIZED_WHEN_USED);
    __type(key, __u32);
    __type(value, struct meter);
} meters SEC(".maps");

/* What a new one starts from. It is too large for the stack. */
static struct meter empty_meter;

static __always_inline struct meter *current_meter(void)
{
    __u32 kernel_tid = bpf_get_current_pid_tgid();
    return bpf_map_lookup_elem(&meters, &kernel_tid);
}

struct tlab {
    __u64 start, top, end;
    __u64 allocated; /* by the thread so far, without what its TLABs have wasted */
};

static __always_inline struct tlab read_tlab(const struct draft *draft)
{
    const struct allocation_path *path = &draft->target->allocation;
    __u64 thread = draft->jvm_thread;
    struct tlab tlab = {read_user_word(thread + path->tlab_start), read_user_word(thread + path->tlab_top),
                        read_user_word(thread + path->tlab_end)};

    tlab.allocated = read_user_word(thread + path->retired_bytes) + tlab.top - tlab.start;
    return tlab;
}
