#include "events/selector.h"

#include <math.h>
#include <stdlib.h>

void selector_tick(struct selector *selector, size_t ready_count, selector_taker *take, void *context)
{
    size_t count = selector->quota < ready_count ? selector->quota : ready_count;

    if (!count)
        return;
    if (selector->ticks_in_lap == selector->lap_length) {
        selector->lap_length = (ready_count + count - 1) / count;
        selector->ticks_in_lap = 0;
        selector->lap_start = drand48();
    }
    double offset =
        fmod(selector->lap_start + (double)selector->ticks_in_lap++ / (double)selector->lap_length, 1);
    size_t first = (size_t)(offset * (double)ready_count) % ready_count;

    for (size_t i = 0; i < count; i++)
        take(context, (first + i * ready_count) / count, (double)ready_count / (double)count);
}
