/* Samples the thread that a CPU's timer interrupts. The events `cpu`, `wall` and `lock-owner` take every
 * tick. `safepoint` takes only those that fall while the JVM waits for its threads to stop. */
#pragma once

#include "bpf/events/switches.bpf.h"

enum { SAFEPOINT_SYNCHRONIZING = 1 };

static __always_inline int sample_on_timer(struct bpf_perf_event_data *event, bool modern)
{
    struct draft draft;

    if (!begin_draft(&draft, current_task(modern), bpf_get_current_pid_tgid() >> 32) || !has_begun)
        return 0;
    if (settings.watches_safepoints &&
        (__u32)read_user_word(draft.target->safepoint_state) == SAFEPOINT_SYNCHRONIZING)
        draft.flags = SAMPLE_IN_SYNCHRONIZATION;
    /* Userspace finds the slot from a sample. */
    if (!settings.samples_every_tick && !draft.flags && draft.target->thread_slot)
        return 0;
    draft.is_in_kernel = interrupted_kernel(event);
    if (settings.follows_switches)
        note_running(&draft);
    take_snapshot(&draft, event, modern);
    return 0;
}

IN_BOTH_FORMS("perf_event", on_timer, struct bpf_perf_event_data, sample_on_timer)
