/* A thread's state comes from several places: why BPF sampled it, a field of its JavaThread, and, for the
 * reason of a wait, the methods on its stack. The first two are known before the walk, so that a thread in a
 * state that the user has not selected need not be walked. */
#pragma once

#include "bpf/sample.h"
#include "hotspot/jvm.h"
#include "intern/stacks.h"
#include "profile/thread_state.h"

/* All but the reason. `jvm` may be NULL in both. */
struct thread_state states_read(struct jvm *jvm, const struct sample *sample,
                                const struct snapshot *snapshot);
enum wait_reason states_find_reason(const struct jvm *jvm, struct thread_state state,
                                    const struct snapshot *snapshot, const frame_list *frames);
