/* A collapsed file has no header, yet how a line is read depends on the whole file: whether lines have one
 * value or two, how many decimals the values need, and whether all root frames are in brackets. These
 * functions find that out in a pass of their own, before the file is read. */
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
