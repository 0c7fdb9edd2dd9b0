/* People read "1.3 s" and "40 MiB" faster than eleven digits. Each text fits the structure that it is
 * returned in, so a call can be an argument of printf. */
#pragma once

#include "profile/event.h"

struct quantity {
    char text[32];
};

/* To three digits, with its unit unless it is a count. */
struct quantity quantity_of(double value, enum unit unit);

static inline struct quantity quantity_of_time(uint64_t nanoseconds)
{
    return quantity_of((double)nanoseconds, UNIT_NANOSECONDS);
}
