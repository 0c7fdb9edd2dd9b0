/* A JVM's VM thread carries out every safepoint, and then goes to sleep. So its counters are read whenever
 * that thread leaves the CPU, and sent if they have grown. The event is the thread's own, so no other thread
 * pays for it. */
#pragma once

#include "bpf/snapshot.bpf.h"

#include "bpf/shared/pauses.h"

SEC("perf_event")
int on_vm_thread_switch(void *context)
{
    struct draft draft;

    (void)context;
    if (!begin_draft(&draft, current_task(false), bpf_get_current_pid_tgid() >> 32))
        return 0;
    __u64 time = read_user_word(draft.target->pauses.counters[PAUSE_TIME]);
    /* The counters are sums, so the next reading makes up for one that finds the ring full. */
    struct pause_reading *reading =
        time == draft.target->last_pause_time ? NULL : bpf_ringbuf_reserve(&ring, sizeof(*reading), 0);
    if (!reading)
        return 0;
    draft.target->last_pause_time = time;
    fill_header(&reading->header, RECORD_PAUSES, draft.time);
    reading->pid = draft.pid;
    read_pauses(CURRENT_PROCESS, &draft.target->pauses, reading);
    bpf_ringbuf_submit(reading, BPF_RB_NO_WAKEUP);
    return 0;
}
