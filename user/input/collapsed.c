#include <errno.h>

#include "base/log.h"
#include "input/input.h"

struct reader {
    struct profile *profile;
    struct pool texts;
    frame_list frame_of_text, stack;
    uint64_t total;
};

static frame_id find_frame(struct reader *reader, const char *text, size_t length)
{
    uint32_t id =
        length ? pool_intern(&reader->texts, text, length) : pool_intern_text(&reader->texts, "[unknown]");

    if (id > reader->frame_of_text.count) {
        struct frame frame = input_parse_frame(&reader->profile->names, pool_bytes(&reader->texts, id),
                                               pool_size(&reader->texts, id));
        vector_push(&reader->frame_of_text,
                    pool_intern(&reader->profile->names.frames, &frame, sizeof(frame)));
    }
    return reader->frame_of_text.items[id - 1];
}

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

/* Takes the count off the end of a line that does not end in a blank. */
static bool take_count(const char *start, const char **end, uint64_t *count)
{
    const char *first = *end, *at;

    while (first > start && !is_blank(first[-1]))
        first--;
    *count = 0;
    for (at = first; at < *end && *at >= '0' && *at <= '9' && *count < INPUT_MAX_TOTAL / 10; at++)
        *count = 10 * *count + (uint64_t)(*at - '0');
    if (at == first || first == start)
        return false;
    /* As a spreadsheet may write it */
    if (at + 2 == *end && at[0] == '.' && at[1] == '0')
        at = *end;
    bool is_whole = at == *end;
    for (*end = first; *end > start && is_blank((*end)[-1]);)
        --*end;
    return is_whole;
}

/* Returns what is wrong with the line, or NULL. */
static const char *read_line(struct reader *reader, const char *start, const char *end)
{
    struct profile *profile = reader->profile;
    uint64_t count, interval = profile->facts.events.items[0].interval;

    /* Files that have been joined have a byte-order mark each. */
    if (end - start >= 3 && memcmp(start, "\xef\xbb\xbf", 3) == 0)
        start += 3;
    while (end > start && is_blank(end[-1]))
        end--;
    if (start == end || (*start == '#' && (end == start + 1 || is_blank(start[1]))))
        return NULL;
    if (memchr(start, '\0', (size_t)(end - start)))
        return "it holds a zero byte, so the file is damaged; copy it again";
    if (!take_count(start, &end, &count))
        return "it does not end in a space and a whole number; a line must read 'main;run;work 12'";
    while (start < end && is_blank(*start))
        start++;
    interval = interval ? interval : 1;
    if (count > (INPUT_MAX_TOTAL - reader->total) / interval)
        return "the counts add up to more than 2^62; scale them down";
    reader->total += count * interval;

    reader->stack.count = 0;
    for (const char *semicolon = end; semicolon; end = semicolon) {
        semicolon = memrchr(start, ';', (size_t)(end - start));
        const char *frame = semicolon ? semicolon + 1 : start;
        if (reader->stack.count == INPUT_MAX_DEPTH)
            return "its stack has more than a million frames; shorten it";
        vector_push(&reader->stack, find_frame(reader, frame, (size_t)(end - frame)));
    }
    struct profile_key key = {.stack =
                                  stacks_intern(&profile->stacks, reader->stack.items, reader->stack.count),
                              .state.is_unknown = true};
    profile->facts.quality.events[key.event].is_incomplete = true;
    profile_add(profile, &key, (struct profile_value){count, count * interval}, (struct period){0});
    return NULL;
}

int read_collapsed(const struct input *input, struct profile *profile)
{
    const char *at = input->bytes.items, *end = at + input->bytes.count, *problem = NULL;
    char line_end = input->bytes.count && !memchr(at, '\n', input->bytes.count) ? '\r' : '\n';
    struct reader reader = {.profile = profile};
    struct event event = event_named(UNNAMED_EVENT);
    size_t number = 0;

    if (!profile->facts.events.count)
        event_list_add(&profile->facts.events, &event);
    while (at < end && !problem) {
        const char *found = memchr(at, line_end, (size_t)(end - at)), *stop = found ? found : end;
        while (stop > at && stop[-1] == '\r')
            stop--;
        number++;
        problem = read_line(&reader, at, stop);
        at = found ? found + 1 : end;
    }
    pool_free(&reader.texts);
    vector_free(&reader.frame_of_text);
    vector_free(&reader.stack);
    return problem ? log_failure(EILSEQ, "%s, line %zu: %s", input->name, number, problem) : 0;
}
