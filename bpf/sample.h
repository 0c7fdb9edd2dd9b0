/* BPF and userspace must agree on the layout of all that they exchange, so both include this header. It has
 * the records in the ring, and what userspace tells BPF of the recording and of each target.
 *
 * A snapshot is any number of pieces followed by one sample, all with one id. Other snapshots may come in
 * between, even from the same CPU. */
#pragma once

#ifndef __bpf__
#include <linux/types.h>
#include <stdbool.h>
#endif

enum {
    SAMPLE_REGISTER_WORDS = 34,
    SAMPLE_KERNEL_FRAMES = 127,
    SAMPLE_THREAD_WINDOW = 1024,
    /* 1 MiB of frames, and room for what libc keeps between the first frame and the thread pointer. */
    SAMPLE_STACK_LIMIT = (1024 + 64) << 10,
    SAMPLE_CHUNK_LIMIT = 128,
    SAMPLE_COUNTERS = 2,
    HOOK_COUNT = 12,
    PERF_SLOTS = 4,
    LOCK_STACK_SIZE = 8,
    WAITER_SLOTS = 64,
    IDLE_CLASSES = 8,
    /* A frozen frame's return address and link lie under its sp. */
    WORDS_UNDER_CHUNK_SP = 2,
    /* No page is smaller, so a piece is either resident or not. */
    PIECE_SIZE = 4096,
};

enum record_type {
    RECORD_SAMPLE,
    RECORD_PIECE,
    RECORD_PAUSES,
    /* The rest are thread_events */
    RECORD_RETURN,    /* a thread that was sampled off the CPU is back on it */
    RECORD_EXIT,      /* a thread has ended */
    RECORD_OWNER,     /* who owns the lock that a thread waits for; a sample of the same time follows */
    RECORD_STORM,     /* allocation probes have come too fast since `left_at` */
    RECORD_CANDIDATE, /* a process that is not known to be a JVM has started a thread */
};

enum region_kind {
    REGION_STACK,
    REGION_CHUNK,        /* frames of a virtual thread that are frozen in the Java heap */
    REGION_VFRAME_ARRAY, /* the frame that a deoptimization is replacing */
};

struct record_header {
    __u32 type;
    __u32 unused;
    __u64 time; /* CLOCK_MONOTONIC */
};

/* Part of a region of memory that does not travel inside its sample. Pages that are not resident send
 * none. */
struct piece {
    struct record_header header;
    __u64 snapshot_id;
    __u64 region_start;
    __u32 region_size;
    __u32 region_kind;
    __u32 offset;
    __u32 size;
    __u8 bytes[PIECE_SIZE];
};

enum sample_counter { COUNTER_COLLECTIONS, COUNTER_SWEEPS };

enum sample_flags {
    SAMPLE_EXITING = 1,     /* the address space is gone */
    SAMPLE_KERNEL_ONLY = 2, /* a worker that the kernel runs for the process, such as io_uring's */
    SAMPLE_WITHOUT_STACK = SAMPLE_EXITING | SAMPLE_KERNEL_ONLY,
    SAMPLE_IN_SYNCHRONIZATION = 4, /* the JVM is waiting for its threads to reach a safepoint */
    SAMPLE_IN_NEW_OBJECT = 8,      /* a watchpoint has caught the thread initialising an object */
    SAMPLE_APPROXIMATE = 16, /* it also stands for bytes that were not caught where they were allocated */
};

enum sample_cause {
    CAUSE_TIMER,
    CAUSE_SLEEP,      /* the thread has left the CPU, and waits for something */
    CAUSE_PREEMPTION, /* it has left the CPU, and waits only for that */
    CAUSE_HOOK,       /* the first of HOOK_COUNT; hooks.bpf.h says what those are */
};

/* A monitor that a contender has inflated does not know its owner until that next looks at it. */
enum { ANONYMOUS_OWNER = 1 };

/* A wait that may be for a lock. */
struct lock_wait {
    __u64 address; /* of the monitor, or of the object that the thread is parked on; 0 for no such wait */
    __u64 klass;
};

/* The numbers by which a lock may name a thread as its owner, besides its JavaThread and its stack. */
struct owner_keys {
    __u64 java_id;
    __u64 locked_objects[LOCK_STACK_SIZE]; /* whose monitors do not know their owner yet */
};

enum { DISPLACED_RETURNS = 8 };

/* What the kernel's uprobes, of any tool, have done to a thread. */
struct probe_effects {
    __u64 breakpoint; /* the address of one that the kernel may be handling; otherwise 0 */
    __u64 trampoline; /* that takes the place of return addresses; 0 if none has been displaced */
    struct displaced_return {
        __u64 sp, address; /* sp is as it will be after the return, and 0 at the end of the list */
    } returns[DISPLACED_RETURNS];
};

enum { OBJECT_HINT_WORDS = 56, NO_OBJECT_START = 1 << 30 };

/* What is known of an object that has hit a watchpoint; shared/new_objects.h says how it is used. */
struct object_hint {
    __u64 address, end;
    __u32 distances[OBJECT_HINT_WORDS]; /* from where it may begin to the address, or NO_OBJECT_START */
};

struct sample {
    struct record_header header; /* for a thread off the CPU, the time is when it left */
    __u32 cause;
    __u32 weight; /* how many such events it stands for; 0 for an absence that was passed over and found later
                   */
    __u32 kernel_tid;
    __u32 pid; /* in hotwalk's pid namespace, like tid */
    __u32 tid;
    __u32 inner_tid; /* as the thread knows itself */
    __u32 flags;
    __u64 unreported; /* as in its switch_state */
    /* What a hook's sample stands for, in the event's unit. For a thread that leaves the CPU, how long it has
     * waited already, if it woke only to try a monitor again. */
    __u64 amount;
    __u64 klass; /* of what is allocated or thrown */
    struct lock_wait wait;
    __u64 snapshot_id;
    __u32 piece_count, unused;
    __u64 exec_id;
    __u64 thread_pointer;
    __u64 jvm_thread; /* 0 when thread_window holds nothing */
    __u64 stack_start;
    __u64 stack_top;
    __u32 stack_size;                /* 0 when the stack came in pieces */
    __u32 counters[SAMPLE_COUNTERS]; /* 0 where there is none */
    __u32 kernel_frame_count;
    char comm[16];
    __u64 registers[SAMPLE_REGISTER_WORDS]; /* in the kernel's order */
    union {
        __u64 kernel_frames[SAMPLE_KERNEL_FRAMES];
        struct object_hint hint; /* under SAMPLE_IN_NEW_OBJECT, which has no kernel frames */
    };
    __u8 thread_window[SAMPLE_THREAD_WINDOW]; /* a scan's samples end before this */
    struct probe_effects probes;
    struct owner_keys owner_keys; /* only if owners are followed */
    __u8 stack[];
};

struct thread_event {
    struct record_header header;
    __u32 pid, tid;
    __u64 left_at, woken_at;
    __u64 unreported; /* as in its switch_state */
    __u64 owner;      /* one of the owner's keys; 0 if the lock has no owner */
};

enum { PAUSE_COLLECTORS = 4, PAUSE_CAUSE_SIZE = 48 };
/* The JVM's performance counters that grow with its pauses. Times are in nanoseconds. */
enum pause_counter {
    PAUSE_SAFEPOINTS,
    PAUSE_SYNC_TIME,
    PAUSE_TIME,
    PAUSE_COLLECTOR_TIME,
    PAUSE_COUNTERS = PAUSE_COLLECTOR_TIME + PAUSE_COLLECTORS
};

/* The addresses of what a reading has; 0 where there is none. */
struct pause_path {
    __u64 counters[PAUSE_COUNTERS];
    __u64 operation, cause, last_cause;
};

struct pause_reading {
    struct record_header header;
    __u32 pid;
    __u32 operation; /* the type of the last safepoint's */
    __u64 counters[PAUSE_COUNTERS];
    char cause[PAUSE_CAUSE_SIZE],
        last_cause[PAUSE_CAUSE_SIZE]; /* of the present collection, and of the last */
};

/* A thread that waits for a lock, in the slot of its tid. */
struct waiter {
    __u32 pid, tid;
    __u64 jvm_thread; /* 0 in a free slot */
};

struct retries {
    __u64 wait_began_at, returned_at;
    __u64 period; /* after which the thread's last absence seems to have timed out, or 0 */
};

/* What BPF keeps about each thread of a target while it follows switches, by the kernel's tid. */
struct switch_state {
    struct retries retries;
    __u64 left_at; /* 0 while it is on a CPU */
    __u64 woken_at;
    __u64 unreported; /* nanoseconds off the CPU so far, in absences that userspace was not told of */
    __u64 window;
    __u32 sleeps_in_window, preemptions_in_window;
    __u32 is_reported; /* userspace knows of this absence */
    __u32 pid, tid, unused;
};

enum reference_encoding { REFERENCE_PLAIN, REFERENCE_COMPRESSED, REFERENCE_COLOURED };

/* How to follow a reference, and find an object's class. */
struct heap_path {
    __u64 base, class_base;
    __u32 shift, encoding;
    __u32 class_offset, class_size;
    __u32 class_position, class_shift; /* the bits to drop from what is read, and to add */
    __u32 has_handles;                 /* the JVM's own structures refer to objects indirectly */
    __u32 object_alignment;
    __u32 class_layout, array_length; /* offsets in a class and in an array */
};

/* The way from a JavaThread to the lock that it waits for and its owner, as offsets. */
struct lock_path {
    __u32 pending_monitor, monitor_object, monitor_owner;
    __u32 stack_locker; /* 0 where the owner field itself holds the address in the owner's stack */
    __u32 thread_object, park_blocker, exclusive_owner;
    __u32 java_id;
    __u32 lock_stack, lock_stack_top; /* 0: there is none */
    __u64 idle_classes[IDLE_CLASSES]; /* that threads park on, and that are no locks */
};

/* The way from a JavaThread to the bytes that it has allocated, as offsets. */
struct allocation_path {
    __u32 retired_bytes, tlab_start, tlab_top, tlab_end;
    __u32 thread_state, unused;
    /* What C1's code counts when it takes a TLAB, or goes outside one; 0 where it asks the VM for that. */
    __u32 refill_statistic, outside_statistic;
};

enum { WATCH_SLOTS = 3 };
enum watch_kind {
    WATCH_PICK,  /* the first address is in the TLAB, above its top */
    WATCH_FIELD, /* it is in the JavaThread, or there is none */
    WATCH_END,   /* the thread is ending */
};

/* All the addresses at which a thread's writes are to run BPF from now on. */
struct watch_request {
    __u64 time;
    __u32 pid, tid;
    __u32 kind, unused;
    __u64 addresses[WATCH_SLOTS]; /* 0 for a slot that is not in use */
    __u64 tlab_top;               /* the address of that field */
};

/* The way from a JavaThread to its frozen frames, as offsets. */
struct chunk_path {
    __u32 thread_entry; /* 0: this JVM has no virtual threads */
    __u32 entry_continuation;
    __u32 continuation_tail;
    __u32 chunk_parent;
    __u32 chunk_sp;
    __u32 chunk_bottom;
    __u32 chunk_words;
    __u32 unused;
};

enum target_flags { WAKE_ON_EVERY_SAMPLE = 1, WAKE_ON_NEW_THREAD = 2, WAKE_ON_COLLECTION = 4 };

/* What userspace has learnt about a target. All zeros is valid. */
struct target_config {
    __u32 flags;
    __s32 thread_slot; /* where the JVM's Thread pointer lies, from the thread pointer */
    __u32 window_offset;
    __u32 window_size;
    __u32 vframe_array_field;
    __u32 vframe_array_size;
    /* Counters that grow before the JVM frees code */
    __u64 counter_addresses[SAMPLE_COUNTERS];
    __u32 last_counters[SAMPLE_COUNTERS]; /* BPF's own */
    __u64 admitted_at;                    /* a process that started later has only got the same pid */
    __u64 backlog_of_ended_threads;       /* BPF's own: allocated bytes that have gone to no sample yet */
    __u64 safepoint_state;
    __u64 last_pause_time; /* BPF's own */
    struct pause_path pauses;
    struct heap_path heap;
    struct chunk_path chunks;
    struct lock_path locks;
    struct allocation_path allocation;
};

/* How often a hook is sampled. All zeros for one that is not in use. */
struct hook_rate {
    __u32 interval;
    __u32 samples_per_stride; /* in a window and on a CPU, before the stride is made longer */
};

/* What the recording's events want of the programs that they share. It is constant once those are loaded. */
struct capture_settings {
    struct hook_rate hook_rates[HOOK_COUNT];
    __u8 follows_switches;
    __u8 samples_every_tick;   /* and not only those that may delay a safepoint */
    __u8 samples_every_switch; /* and not only waits for locks */
    __u8 watches_safepoints;
    __u8 follows_locks;
    __u8 follows_owners;
};
