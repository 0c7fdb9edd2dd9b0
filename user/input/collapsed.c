#include <errno.h>
#include <math.h>

#include "base/log.h"
#include "events/table.h"
#include "input/shape.h"

struct reader {
    const struct input *input;
    struct profile *profile;
    struct shape shape;
    long double factor; /* that makes the values whole */
    struct pool texts;
    frame_list frame_of_text, stack;
    label_set_id no_labels;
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

static int add_event(struct profile *profile, const char *name)
{
    struct event_spec event = event_table_foreign(name, UNIT_COUNT);

    event.is_from_collapsed = true;
    return event_specs_add(&profile->facts.events, &event);
}

static bool has_pprof(const struct profile *profile)
{
    return profile->facts.events.count && !profile->facts.events.items[0].is_from_collapsed;
}

static bool is_event(const struct reader *reader, const char *name)
{
    const struct input *input = reader->input;

    /* Markers and threads have spaces. Other tools have frames such as [anon:heap], but not on every line. */
    if (strchr(name, ' '))
        return false;
    return event_table_has(name) || (reader->shape.has_only_bracketed_roots && strchr(name, ':')) ||
           (input->is_event && input->is_event(input->context, name));
}

/* Takes off a root that names an event. Returns the line's event, or -1 if there is no room for it. */
static int take_event(const struct reader *reader, struct line *line)
{
    char name[EVENT_NAME_SIZE];

    if (!line_read_root(*line, name) || !is_event(reader, name))
        return has_pprof(reader->profile) ? 0 : add_event(reader->profile, UNNAMED_EVENT);
    line->start += strlen(name) + strlen("[];");
    return add_event(reader->profile, name);
}

/* This and the next two return what is wrong with the line, or NULL. */
static const char *read_stack(struct reader *reader, struct line line, stack_id *stack)
{
    reader->stack.count = 0;
    for (const char *semicolon = line.end; semicolon; line.end = semicolon) {
        semicolon = memrchr(line.start, ';', (size_t)(line.end - line.start));
        const char *frame = semicolon ? semicolon + 1 : line.start;
        if (reader->stack.count == INPUT_MAX_DEPTH)
            return "its stack has more than a million frames; shorten it";
        vector_push(&reader->stack, find_frame(reader, frame, (size_t)(line.end - frame)));
    }
    *stack = stacks_intern(&reader->profile->stacks, reader->stack.items, reader->stack.count);
    return NULL;
}

static const char *add_value(struct reader *reader, stack_id stack, int index, long double value)
{
    struct profile *profile = reader->profile;

    if (index < 0)
        return "it would make more than 12 events; take some out";
    const struct event_spec *event = &profile->facts.events.items[index];
    uint64_t interval = event->interval && !event->traits->is_duration ? event->interval : 1;
    uint64_t most = (INPUT_MAX_TOTAL - reader->total) / interval;
    /* However small a value is, its stack stays. */
    long double scaled = value > 0 ? fmaxl(rintl(value * reader->factor), 1) : 0;
    if (scaled > (long double)most)
        return "the counts add up to more than 2^62; scale them down";

    uint64_t count = (uint64_t)scaled;
    reader->total += count * interval;
    profile->facts.quality.events[index].is_incomplete = true;
    profile_add(profile,
                &(struct profile_key){.stack = stack, .labels = reader->no_labels, .event = (uint32_t)index},
                (struct profile_value){count, count * interval}, (struct period){0});
    return NULL;
}

static const char *read_line(struct reader *reader, struct line line)
{
    bool has_two_sides = reader->input->has_two_sides;
    long double value, old_value;
    stack_id stack = 0;

    if (memchr(line.start, '\0', (size_t)(line.end - line.start)))
        return "it holds a zero byte, so the file is damaged; copy it again";
    if (!line_take_value(&line, &value))
        return "it does not end in a space and a number; a line must read 'main;run;work 12' or "
               "'main;run;work 0.25'";
    if (has_two_sides && !line_take_value(&line, &old_value))
        return "it does not end in an old and a new value, as in 'main;work 10 20'; give diff a second file";

    int event = has_two_sides ? add_event(reader->profile, "new") : take_event(reader, &line);
    const char *problem = read_stack(reader, line, &stack);
    if (!problem && has_two_sides)
        problem = add_value(reader, stack, add_event(reader->profile, "old"), old_value);
    return problem ? problem : add_value(reader, stack, event, value);
}

/* Values are integers, so those of all files are multiplied by one power of ten, as far as their sum
 * allows. */
static void choose_factor(struct reader *reader)
{
    /* Half the limit leaves room for rounding. */
    const long double limit = (long double)INPUT_MAX_TOTAL / 2;
    struct profile *profile = reader->profile;
    long double earlier = 0;

    reader->factor = powl(10, profile->facts.decimals);
    if (profile->facts.decimals >= reader->shape.decimals)
        return;
    vector_for_each (value, &profile->values)
        earlier += (long double)value->weight;
    while (profile->facts.decimals < reader->shape.decimals &&
           10 * (earlier + reader->shape.total * reader->factor) < limit) {
        profile_multiply(profile, 10);
        profile->facts.decimals++;
        earlier *= 10;
        reader->factor *= 10;
    }
}

int read_collapsed(const struct input *input, struct profile *profile)
{
    const struct label_set no_labels = {0};
    struct reader reader = {.input = input,
                            .profile = profile,
                            .shape = shape_measure(input),
                            .no_labels = profile_intern_labels(profile, &no_labels)};
    struct lines lines = lines_open(input);
    const char *problem = NULL;

    if (!input->has_two_sides && shape_has_two_columns(input))
        return log_failure(
            EILSEQ,
            "%s has two values on each line, as difffolded.pl writes; give it alone to 'hotwalk "
            "diff', or if the first is part of a frame, put a tab before the second",
            input->name);
    if (reader.shape.decimals && has_pprof(profile))
        return log_failure(EINVAL,
                           "%s has fractions, which cannot be merged with a pprof file's values; round them, "
                           "or report on the files apart",
                           input->name);
    if (input->has_two_sides) {
        add_event(profile, "old");
        add_event(profile, "new");
    }
    choose_factor(&reader);
    for (struct line line; !problem && lines_next(&lines, &line);)
        problem = read_line(&reader, line);
    pool_free(&reader.texts);
    vector_free(&reader.frame_of_text);
    vector_free(&reader.stack);
    return problem ? log_failure(EILSEQ, "%s, line %zu: %s", input->name, lines.number, problem) : 0;
}
