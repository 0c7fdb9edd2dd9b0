/* Users can keep only the threads in some states, and can limit how many threads each tick takes. These are
 * those choices. All zeros selects every thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "profile/thread_state.h"

struct selection {
    bool is_dropped[JVM_STATE_COUNT];
    size_t per_tick;                     /* among all states together; 0: no limit */
    size_t per_tick_in[JVM_STATE_COUNT]; /* or for each state */
};
