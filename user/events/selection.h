/* Users can keep only the threads in some states, can limit how many threads each tick takes, and can
 * leave out short waits. These are those choices. All zeros selects every thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "profile/thread_state.h"

struct selection {
    bool is_dropped[JVM_STATE_COUNT];
    size_t per_tick;                     /* among all states together; 0: no limit */
    size_t per_tick_in[JVM_STATE_COUNT]; /* or for each state */
    uint64_t shortest_wait;              /* in nanoseconds, for the events that measure only waits */
};
