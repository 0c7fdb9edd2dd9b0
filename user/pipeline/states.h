/* Works out a sample's thread state. */
#pragma once

#include "pipeline/subject.h"

/* All but the reason, which needs the frames. */
struct thread_state states_read(struct subject *subject, const struct sample *sample,
                                const struct snapshot *snapshot);
enum wait_reason states_find_reason(const struct subject *subject, struct thread_state state,
                                    const struct snapshot *snapshot, const frame_list *frames);
