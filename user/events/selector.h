/* --threads-per-tick lets each tick take only some of the threads that are ready. A selector picks them.
 *
 * Every ready thread must have the same chance, or the weights would be wrong. So the picks are evenly spaced
 * among the ready threads, and move on with each tick until they have made a lap. Each lap starts at a random
 * place, so that no thread's rhythm can keep step with the laps. */
#pragma once

#include <stddef.h>

/* All zeros, with the quota set, is ready for use. */
struct selector {
    size_t quota;
    size_t lap_length, ticks_in_lap;
    double lap_start; /* as a share of the space between two picks */
};

/* `index` is below the number of ready threads, and `weight` is how many of those the thread stands for. */
typedef void selector_taker(void *context, size_t index, double weight);

void selector_tick(struct selector *selector, size_t ready_count, selector_taker *take, void *context);
