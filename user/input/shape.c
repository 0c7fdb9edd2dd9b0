#include "input/shape.h"

#include <math.h>

static unsigned count_decimals(long double value)
{
    unsigned decimals = 0;

    for (; decimals < MAX_DECIMALS && fabsl(value - rintl(value)) > value / 1000000; decimals++)
        value *= 10;
    return decimals;
}

struct shape shape_measure(const struct input *input)
{
    struct shape shape = {.has_only_bracketed_roots = true};
    char root[EVENT_NAME_SIZE];
    struct line line;

    for (struct lines lines = lines_open(input); lines_next(&lines, &line);) {
        long double value;
        shape.has_only_bracketed_roots = shape.has_only_bracketed_roots && line_read_root(line, root);
        for (int column = 0; column <= input->has_two_sides && line_take_value(&line, &value); column++) {
            unsigned decimals = count_decimals(value);
            shape.decimals = decimals > shape.decimals ? decimals : shape.decimals;
            shape.total += value;
        }
    }
    return shape;
}

/* A frame may end in a number too, as "Worker 1" does. But difffolded.pl puts the same blank before both
 * values on every line, and gives no stack twice. */
bool shape_has_two_columns(const struct input *input)
{
    struct pool stacks = {0};
    uint32_t count = 0;
    bool is_possible = true;
    struct line line;

    for (struct lines lines = lines_open(input); is_possible && lines_next(&lines, &line);) {
        long double value;
        char blank = line_take_value(&line, &value);
        is_possible = blank && line_take_value(&line, &value) == blank &&
                      pool_intern(&stacks, line.start, (size_t)(line.end - line.start)) == ++count;
    }
    pool_free(&stacks);
    return is_possible && count;
}
