/* Besides its stack, a sample has labels: its process, its thread and its state. A profile interns each set
 * of them, so that an entry carries one id however many labels there are. profile/labels.h says what the
 * values mean. */
#pragma once

#include "profile/thread_state.h"

/* Formats without labels put them under a stack as frames, in this order from the root. */
enum label_kind { LABEL_PROCESS, LABEL_THREAD, LABEL_STATE, LABEL_KINDS };

struct label_set {
    uint32_t values[LABEL_KINDS]; /* 0 where a label is not known, or not told apart */
};

typedef uint32_t label_set_id;

static inline struct thread_state label_set_state(const struct label_set *labels)
{
    return thread_state_from_id(labels->values[LABEL_STATE]);
}

static inline void label_set_put_kernel_state(struct label_set *labels, enum kernel_state kernel)
{
    struct thread_state state = label_set_state(labels);

    state.kernel = (uint8_t)kernel;
    labels->values[LABEL_STATE] = thread_state_to_id(state);
}
