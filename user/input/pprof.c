#include <errno.h>
#include <inttypes.h>

#include "base/log.h"
#include "base/map.h"
#include "base/text.h"
#include "events/table.h"
#include "input/input.h"
#include "intern/stable_names.h"
#include "pprof.pb-c.h"
#include "profile/labels.h"
#include "profile/merge.h"
#include "profile/quality_json.h"
#include "wire/wire.h"

/* A small file can refer to one thing many times. Real ones stay far below this many bytes, or frames, for
 * each of their own bytes. */
enum { MAX_EXPANSION = 64, EXPANSION_ALLOWANCE = 1 << 20, MAX_NAME = 1 << 16 };
enum { NO_COLUMN = -1 };

/* Where an event's values are among a sample's. */
struct columns {
    int samples, weight;
    uint32_t event;
};

struct reader {
    struct profile *profile;
    const Pprof__Profile *message;
    struct arena arena;
    uint64_t budget, total;
    const char *problem;

    struct map mappings, functions, locations; /* by id */
    struct columns columns[MAX_EVENTS];
    size_t event_count;
    uint32_t counted_events; /* a bit for each that the comments have counts for */
    frame_list stack;
};

/* The frames of a location, innermost first. */
struct place {
    size_t count;
    frame_id frames[];
};

static bool fail(struct reader *reader, const char *problem)
{
    reader->problem = reader->problem ? reader->problem : problem;
    return false;
}

static bool spend(struct reader *reader, uint64_t cost)
{
    if (cost > reader->budget)
        return fail(reader, "it unfolds to far more than any real profile of its size");
    reader->budget -= cost;
    return true;
}

static void *allocate(void *context, size_t size)
{
    struct reader *reader = context;
    return spend(reader, size) ? arena_alloc(&reader->arena, size ? size : 1, 1) : NULL;
}

static void leave(void *context, void *block)
{
    (void)context, (void)block;
}

/* Lasts as long as the arena. */
static const char *string_at(struct reader *reader, int64_t index)
{
    if (index < 0 || (uint64_t)index >= reader->message->n_strings)
        return fail(reader, "it refers to a string that it does not have"), "";
    const ProtobufCBinaryData *string = &reader->message->strings[index];
    return spend(reader, string->len / 8) && string->data ? (const char *)string->data : "";
}

static void terminate_strings(struct reader *reader)
{
    for (size_t i = 0; i < reader->message->n_strings; i++) {
        ProtobufCBinaryData *string = &reader->message->strings[i];
        string->len = string->len < MAX_NAME ? string->len : MAX_NAME;
        if (string->len)
            string->data = memcpy(arena_alloc(&reader->arena, string->len + 1, 1), string->data, string->len);
    }
}

static struct event_spec event_of(struct reader *reader, const Pprof__ValueType *type)
{
    const char *name = string_at(reader, type->type_at), *unit = string_at(reader, type->unit_at);
    enum unit known_unit = UNIT_COUNT;

    for (enum unit each = UNIT_COUNT; each <= UNIT_BYTES; each++)
        known_unit = strcmp(unit, unit_name(each)) == 0 ? each : known_unit;
    struct event_spec event = event_table_by_sample_type(name, known_unit);
    const Pprof__ValueType *period_type = reader->message->period_type;
    if (period_type && reader->message->period > 0 &&
        strcmp(string_at(reader, period_type->type_at), name) == 0)
        event.interval = (uint64_t)reader->message->period;
    return event;
}

/* Such a type counts the samples of the one that follows it. */
static bool counts_samples(struct reader *reader, const Pprof__ValueType *type)
{
    const char *name = string_at(reader, type->type_at);
    return text_ends_with(name, "samples") || text_ends_with(name, "_objects") ||
           strcmp(name, "contentions") == 0;
}

static bool read_types(struct reader *reader)
{
    const Pprof__Profile *message = reader->message;

    for (size_t i = 0; i < message->n_sample_types; i++) {
        int samples = i + 1 < message->n_sample_types && counts_samples(reader, message->sample_types[i])
                          ? (int)i++
                          : NO_COLUMN;
        struct event_spec event = event_of(reader, message->sample_types[i]);
        int index =
            reader->event_count < MAX_EVENTS ? event_specs_add(&reader->profile->facts.events, &event) : -1;
        if (index < 0)
            return fail(reader, "it would make more than 12 events");
        if (reader->profile->facts.events.items[index].unit != event.unit)
            return fail(reader, "it measures an event in another unit than the files before it");
        reader->columns[reader->event_count++] = (struct columns){samples, (int)i, (uint32_t)index};
    }
    return reader->event_count || fail(reader, "it has no sample types");
}

static string_id intern_stable(struct names *names, const char *text, void (*make_stable)(char *))
{
    char *copy = alloc_printf("%s", text);

    make_stable(copy);
    string_id id = pool_intern_text(&names->strings, copy);
    free(copy);
    return id;
}

static frame_id frame_of(struct reader *reader, const Pprof__Line *line, const char *mapping, bool is_inlined)
{
    const Pprof__Function *source = map_get(&reader->functions, line->function);
    struct names *names = &reader->profile->names;

    if (!source)
        return fail(reader, "a location refers to a function that it does not have");
    const char *name = string_at(reader, source->name_at ? source->name_at : source->system_name_at),
               *system_name = string_at(reader, source->system_name_at);
    struct frame frame = input_parse_frame(names, name, strlen(name));
    struct function function = *names_get_function(names, frame.function);

    if (frame.spelling == SPELLING_PLAIN) {
        enum frame_kind guess = frame.kind;
        for (enum frame_kind kind = 0; kind <= FRAME_CLASS; kind++)
            frame.kind = strcmp(mapping, wire_mapping_name(kind)) == 0 && kind != FRAME_KERNEL ? (uint8_t)kind
                                                                                               : frame.kind;
        frame.is_inferred = strcmp(mapping, MAPPING_INFERRED) == 0;
        frame.kind =
            frame.is_inferred || (is_inlined && frame_kind_is_java(frame.kind)) ? FRAME_INLINED : frame.kind;
        frame.spelling = frame.line ? SPELLING_PLAIN : SPELLING_BY_OPTIONS;
        if (frame_kind_is_java(guess) && !frame_kind_is_java(frame.kind))
            function = (struct function){.name = intern_stable(names, name, stable_frame_name),
                                         .flags = FUNCTION_AS_WRITTEN};
    }
    if (frame.kind == FRAME_NATIVE && *mapping != '[')
        function.owner = intern_stable(names, mapping, stable_library_name);
    if (!frame.line && line->line > 0 && line->line <= UINT16_MAX) {
        frame.line = (uint16_t)line->line;
        frame.spelling = SPELLING_BY_OPTIONS;
    }
    if (text_starts_with(system_name, name) && system_name[strlen(name)] == '(')
        function.signature = intern_stable(names, system_name + strlen(name), stable_java_name);
    function.source_file = pool_intern_text(&names->strings, string_at(reader, source->file_at));
    frame.function = pool_intern(&names->functions, &function, sizeof(function));
    return pool_intern(&names->frames, &frame, sizeof(frame));
}

static void read_location(struct reader *reader, const Pprof__Location *location)
{
    const Pprof__Mapping *mapping = map_get(&reader->mappings, location->mapping);
    const char *path = mapping ? string_at(reader, mapping->file_at) : "", *slash = strrchr(path, '/'),
               *file = slash ? slash + 1 : path;
    struct place *place =
        arena_alloc(&reader->arena, 1, sizeof(*place) + (location->n_lines + 1) * sizeof(frame_id));

    for (; place->count < location->n_lines && !reader->problem; place->count++)
        place->frames[place->count] =
            frame_of(reader, location->lines[place->count], file, place->count + 1 < location->n_lines);
    if (!place->count) {
        char *name = alloc_printf("%s%s0x%" PRIx64, file, *file ? "+" : "", location->address);
        stable_library_name(name);
        place->frames[place->count++] = names_plain_frame(&reader->profile->names, FRAME_NATIVE, name);
        free(name);
    }
    map_put(&reader->locations, location->id, place);
}

static bool read_tables(struct reader *reader)
{
    const Pprof__Profile *message = reader->message;

    for (size_t i = 0; i < message->n_mappings; i++)
        map_put(&reader->mappings, message->mappings[i]->id, message->mappings[i]);
    for (size_t i = 0; i < message->n_functions; i++)
        map_put(&reader->functions, message->functions[i]->id, message->functions[i]);
    for (size_t i = 0; i < message->n_locations && !reader->problem; i++)
        read_location(reader, message->locations[i]);
    return !reader->problem;
}

static struct label_field find_field(struct reader *reader, const Pprof__Sample *sample, const char *key)
{
    for (size_t i = 0; key && i < sample->n_labels; i++)
        if (strcmp(string_at(reader, sample->labels[i]->key_at), key) == 0)
            return (struct label_field){string_at(reader, sample->labels[i]->text_at),
                                        (uint32_t)sample->labels[i]->number};
    return (struct label_field){"", 0};
}

static label_set_id read_labels(struct reader *reader, const Pprof__Sample *sample)
{
    struct label_set labels = {0};

    for (enum label_kind kind = 0; kind < LABEL_KINDS; kind++) {
        struct label_field fields[MAX_LABEL_FIELDS];
        for (size_t i = 0; i < MAX_LABEL_FIELDS; i++)
            fields[i] = find_field(reader, sample, label_traits[kind].keys[i].pprof);
        labels.values[kind] = label_traits[kind].intern(reader->profile, fields, &labels);
    }
    return profile_intern_labels(reader->profile, &labels);
}

static struct period read_longest_wait(struct reader *reader, const Pprof__Sample *sample)
{
    struct period wait = {0};

    for (size_t i = 0; i < sample->n_labels; i++) {
        const char *key = sample->labels[i]->number > 0 ? string_at(reader, sample->labels[i]->key_at) : "";
        if (strcmp(key, LONGEST_WAIT_LABEL) == 0)
            wait.length = (uint64_t)sample->labels[i]->number;
        else if (strcmp(key, LONGEST_WAIT_START_LABEL) == 0)
            wait.start = (uint64_t)sample->labels[i]->number;
    }
    return wait;
}

static struct profile_key read_key(struct reader *reader, const Pprof__Sample *sample)
{
    struct profile *profile = reader->profile;

    reader->stack.count = 0;
    for (size_t i = 0; i < sample->n_locations && !reader->problem; i++) {
        const struct place *place = map_get(&reader->locations, sample->locations[i]);
        if (!place)
            fail(reader, "a sample refers to a location that it does not have");
        else if (reader->stack.count + place->count > INPUT_MAX_DEPTH)
            fail(reader, "a stack has more than a million frames");
        else if (spend(reader, place->count))
            vector_append(&reader->stack, place->frames, place->count);
    }
    if (!reader->stack.count)
        vector_push(&reader->stack, names_plain_frame(&profile->names, FRAME_MARKER, "[unknown]"));
    return (struct profile_key){
        .stack =
            reader->problem ? 0 : stacks_intern(&profile->stacks, reader->stack.items, reader->stack.count),
        .labels = read_labels(reader, sample),
    };
}

static bool read_sample(struct reader *reader, const Pprof__Sample *sample, struct period period)
{
    if (sample->n_values != reader->message->n_sample_types)
        return fail(reader, "a sample has not as many values as there are sample types");
    struct profile_key key = read_key(reader, sample);
    struct period wait = read_longest_wait(reader, sample);

    for (const struct columns *columns = reader->columns;
         columns < reader->columns + reader->event_count && !reader->problem; columns++) {
        int64_t weight = sample->values[columns->weight],
                samples = columns->samples == NO_COLUMN ? weight : sample->values[columns->samples];
        if (weight < 0 || samples < 0)
            return fail(
                reader,
                "it has negative values, as a difference has; give the two profiles to 'hotwalk diff'");
        if ((reader->total += (uint64_t)(weight > samples ? weight : samples)) > INPUT_MAX_TOTAL)
            return fail(reader, "its values add up to more than 2^62");
        key.event = columns->event;
        if (!weight && !samples)
            continue;
        profile_add(reader->profile, &key, (struct profile_value){(uint64_t)samples, (uint64_t)weight},
                    period);
        if (wait.length)
            profile_note_wait(reader->profile, &key, wait);
        reader->profile->facts.quality.events[key.event].is_incomplete |=
            !(reader->counted_events & 1U << key.event);
    }
    return !reader->problem;
}

/* A file that pprof has merged has the comments of all its sources. */
static void read_comments(struct reader *reader)
{
    for (size_t i = 0; i < reader->message->n_comments_at; i++) {
        const char *comment = string_at(reader, reader->message->comments_at[i]);
        if (text_starts_with(comment, QUALITY_COMMENT_PREFIX) && spend(reader, strlen(comment)))
            reader->counted_events |=
                quality_add_json(&reader->profile->facts, comment + strlen(QUALITY_COMMENT_PREFIX));
    }
}

static void read_message(struct reader *reader)
{
    const Pprof__Profile *message = reader->message;
    bool has_period = message->start > 0 && message->duration >= 0;
    struct period period = {has_period ? (uint64_t)message->start : 0,
                            has_period ? (uint64_t)message->duration : 0};

    terminate_strings(reader);
    if (!read_types(reader) || !read_tables(reader))
        return;
    read_comments(reader);
    profile_cover(reader->profile, period);
    for (size_t i = 0; i < message->n_samples && read_sample(reader, message->samples[i], period);)
        i++;
}

static bool take_varint(const struct input *input, size_t *at, uint64_t *number)
{
    *number = 0;
    for (unsigned shift = 0; *at < input->bytes.count && shift < 64; shift += 7) {
        *number |= (uint64_t)(input->bytes.items[*at] & 0x7f) << shift;
        if (!(input->bytes.items[(*at)++] & 0x80))
            return true;
    }
    return false;
}

/* The library does not say where it failed, so each of the outermost fields is given to it by itself. */
static size_t find_damage(const struct input *input)
{
    size_t start = 0, at = 0;

    for (uint64_t tag, size; take_varint(input, &at, &tag) && take_varint(input, &at, &size); start = at) {
        size = tag % 8 == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED ? size : 0;
        Pprof__Profile *field = size <= input->bytes.count - at
                                    ? pprof__profile__unpack(NULL, (at += size) - start,
                                                             (const uint8_t *)input->bytes.items + start)
                                    : NULL;
        if (!field)
            break;
        pprof__profile__free_unpacked(field, NULL);
    }
    return start;
}

int read_pprof(const struct input *input, struct profile *profile)
{
    struct reader reader = {.profile = profile,
                            .budget = MAX_EXPANSION * input->bytes.count + EXPANSION_ALLOWANCE};
    ProtobufCAllocator allocator = {allocate, leave, &reader};

    reader.message =
        pprof__profile__unpack(&allocator, input->bytes.count, (const uint8_t *)input->bytes.items);
    if (reader.message)
        read_message(&reader);
    map_clear(&reader.mappings, NULL);
    map_clear(&reader.functions, NULL);
    map_clear(&reader.locations, NULL);
    vector_free(&reader.stack);
    arena_free(&reader.arena);

    if (reader.problem)
        return log_failure(EILSEQ, "%s is no pprof profile that hotwalk can read: %s", input->name,
                           reader.problem);
    if (!reader.message)
        return log_failure(EILSEQ,
                           "%s is damaged at offset %zu of its uncompressed bytes, or is no pprof or "
                           "collapsed file; copy it again",
                           input->name, find_damage(input));
    return 0;
}
