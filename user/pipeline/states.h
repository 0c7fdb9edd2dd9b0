/* Works out a sample's thread state. */
#pragma once

#include "pipeline/subject.h"

/* All but the reason, which needs the frames. */
struct thread_state states_read(struct subject *subject, const struct sample *sample,
                                const struct snapshot *snapshot);
/* A Java thread in native code, or one that is blocked, holds up no safepoint. */
bool states_must_stop_for_safepoints(struct subject *subject, const struct snapshot *snapshot);
enum wait_reason states_find_reason(const struct subject *subject, struct thread_state state,
                                    const struct snapshot *snapshot, const frame_list *frames);
