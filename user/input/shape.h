/* What must be known of a whole collapsed file before any of its lines can be read. */
#pragma once

#include "input/lines.h"

enum { MAX_DECIMALS = 30 };

struct shape {
    bool has_only_bracketed_roots;
    unsigned decimals; /* that keep each value to within a millionth */
    long double total;
};

struct shape shape_measure(const struct input *input);
/* Whether it is from difffolded.pl, whose lines end in an old and a new value. */
bool shape_has_two_columns(const struct input *input);
