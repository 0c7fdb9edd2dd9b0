#include "input/lines.h"

#include <math.h>

enum { MAX_VALUE_LENGTH = 400 };

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

static void trim_end(struct line *line)
{
    while (line->end > line->start && (is_blank(line->end[-1]) || line->end[-1] == '\r'))
        line->end--;
}

struct lines lines_open(const struct input *input)
{
    const char *bytes = input->bytes.items;
    size_t size = input->bytes.count;

    return (struct lines){bytes, bytes + size, size && !memchr(bytes, '\n', size) ? '\r' : '\n', 0};
}

/* The line must not be empty. */
static bool is_comment(const struct line *line)
{
    return *line->start == '#' && (line->end == line->start + 1 || is_blank(line->start[1]));
}

bool lines_next(struct lines *lines, struct line *line)
{
    while (lines->at < lines->end) {
        const char *found = memchr(lines->at, lines->line_end, (size_t)(lines->end - lines->at));
        *line = (struct line){lines->at, found ? found : lines->end};
        lines->at = found ? found + 1 : lines->end;
        lines->number++;
        /* Files that have been joined have a byte-order mark each. */
        if (line->end - line->start >= 3 && memcmp(line->start, "\xef\xbb\xbf", 3) == 0)
            line->start += 3;
        trim_end(line);
        if (line->start == line->end || is_comment(line))
            continue;
        while (is_blank(*line->start))
            line->start++;
        return true;
    }
    return false;
}

char line_take_value(struct line *line, long double *value)
{
    const char *first = line->end;
    char text[MAX_VALUE_LENGTH + 1], *rest;

    while (first > line->start && !is_blank(first[-1]))
        first--;
    size_t length = (size_t)(line->end - first);
    if (first == line->start || length > MAX_VALUE_LENGTH)
        return 0;
    *(char *)mempcpy(text, first, length) = '\0';
    if (!strspn(text, "0123456789.") || strspn(text, "0123456789.eE+-") != length)
        return 0;
    *value = strtold(text, &rest);
    if (*rest || !isfinite(*value))
        return 0;
    line->end = first;
    trim_end(line);
    return first[-1];
}

bool line_read_root(struct line line, char name[EVENT_NAME_SIZE])
{
    const char *end = memchr(line.start, ';', (size_t)(line.end - line.start));

    if (!end || *line.start != '[' || end[-1] != ']' || end - line.start - 2 >= EVENT_NAME_SIZE)
        return false;
    *(char *)mempcpy(name, line.start + 1, (size_t)(end - line.start - 2)) = '\0';
    return true;
}
