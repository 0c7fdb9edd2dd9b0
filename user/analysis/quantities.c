#include "analysis/quantities.h"

#include <math.h>
#include <stdio.h>

struct quantity quantity_of(double value, enum unit unit)
{
    static const char *const times[] = {"ns", "us", "ms", "s", NULL}, *const sizes[] = {"B",   "KiB", "MiB",
                                                                                        "GiB", "TiB", NULL};
    const char *const *name = unit == UNIT_BYTES ? sizes : times;
    struct quantity quantity;

    if (unit == UNIT_COUNT || value == 0) {
        snprintf(quantity.text, sizeof(quantity.text),
                 value == rint(value) || fabs(value) >= 100 ? "%.0f" : "%.3g", value);
        return quantity;
    }
    for (; name[1] && fabs(value) >= 999.5; name++)
        value /= unit == UNIT_BYTES ? 1024 : 1000;
    snprintf(quantity.text, sizeof(quantity.text), "%.*f %s", (fabs(value) < 99.95) + (fabs(value) < 9.995),
             value, *name);
    return quantity;
}
