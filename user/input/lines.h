/* Collapsed stack files come from many tools, which differ in line endings, byte-order marks, comments and
 * number formats. This module hides those differences. It goes through the lines that hold stacks, and takes
 * the values off their ends. */
#pragma once

#include "input/input.h"

struct line {
    const char *start, *end; /* without the blanks around it */
};

struct lines {
    const char *at, *end;
    char line_end;
    size_t number; /* of the line that was given last */
};

struct lines lines_open(const struct input *input);
/* Passes over blank lines and comments. Returns false at the end. */
bool lines_next(struct lines *lines, struct line *line);
/* Takes a number such as 12, 0.25 or 1e-3 off the line's end. Returns the blank that stood before it, or 0 if
 * there is no such number. A long double holds every whole value exactly. */
char line_take_value(struct line *line, long double *value);
/* Gives the name in a root frame of the form [NAME]. Returns false if there is none, or no frame above it. */
bool line_read_root(struct line line, char name[EVENT_NAME_SIZE]);
