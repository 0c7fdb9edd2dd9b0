/* Each event has two sample types: its samples, and then their weight. */
#include "output/dictionary.h"
#include "output/quality_text.h"
#include "output/summary.h"
#include "output/writers.h"
#include "pprof.pb-c.h"
#include "profile/quality_json.h"

enum { MAX_COMMENTS = 4 + MAX_EVENTS * TOPIC_COUNT };

struct encoder {
    const struct profile *profile;
    struct dictionary dictionary;
    struct arena arena;
    Pprof__Profile message;
    Pprof__Sample *labelled; /* by set of labels, a sample with only those */
};

static int64_t string(struct encoder *encoder, const char *text)
{
    return dictionary_string(&encoder->dictionary, text);
}

static Pprof__ValueType *value_type(struct encoder *encoder, const char *type, enum unit unit)
{
    Pprof__ValueType *message = wire_new(&encoder->arena, &pprof__value_type__descriptor);

    message->type_at = string(encoder, type);
    message->unit_at = string(encoder, unit_name(unit));
    return message;
}

static void add_types(struct encoder *encoder)
{
    const struct event_specs *events = &encoder->profile->facts.events;
    Pprof__Profile *message = &encoder->message;

    message->sample_types = arena_alloc(&encoder->arena, 2 * events->count, sizeof(void *));
    for (const struct event_spec *event = events->items; event < events->items + events->count; event++) {
        char *samples =
            events->count == 1 ? alloc_printf("samples") : alloc_printf("%s_samples", event->name);
        message->sample_types[message->n_sample_types++] = value_type(encoder, samples, UNIT_COUNT);
        message->sample_types[message->n_sample_types++] =
            value_type(encoder, event_spec_sample_type(event), event->unit);
        free(samples);
    }
    if (events->count) {
        message->period_type = message->sample_types[1];
        message->period = (int64_t)events->items[0].interval;
        message->default_type_at = message->period_type->type_at;
    }
}

static Pprof__Sample labelled_sample(struct encoder *encoder, const struct profile_key *key)
{
    Pprof__Sample *sample = &encoder->labelled[key->labels];
    struct label_attribute attributes[MAX_LABEL_ATTRIBUTES];

    if (sample->base.descriptor)
        return *sample;
    size_t count =
        labels_list_attributes(encoder->profile, profile_labels_of(encoder->profile, key), attributes);
    pprof__sample__init(sample);
    sample->labels = wire_new_list(&encoder->arena, &pprof__label__descriptor, count);
    for (const struct label_attribute *attribute = attributes; attribute < attributes + count; attribute++) {
        if (!attribute->field.text && !attribute->field.number)
            continue;
        Pprof__Label *label = sample->labels[sample->n_labels++];
        label->key_at = string(encoder, attribute->keys.pprof);
        label->text_at = attribute->field.text ? string(encoder, attribute->field.text) : 0;
        label->number = attribute->field.number;
    }
    return *sample;
}

static void add_longest_wait(struct encoder *encoder, Pprof__Sample *sample, struct period wait)
{
    const struct {
        const char *key;
        uint64_t number;
    } added[] = {{LONGEST_WAIT_LABEL, wait.length}, {LONGEST_WAIT_START_LABEL, wait.start}};
    Pprof__Label **labels =
        wire_new_list(&encoder->arena, &pprof__label__descriptor, sample->n_labels + ARRAY_LENGTH(added));

    for (size_t i = 0; i < sample->n_labels; i++)
        labels[i] = sample->labels[i];
    for (size_t i = 0; i < ARRAY_LENGTH(added); i++) {
        labels[sample->n_labels]->key_at = string(encoder, added[i].key);
        labels[sample->n_labels++]->number = (int64_t)added[i].number;
    }
    sample->labels = labels;
}

static void add_samples(struct encoder *encoder)
{
    const struct profile *profile = encoder->profile;
    Pprof__Profile *message = &encoder->message;

    message->samples = arena_alloc(&encoder->arena, profile->values.count, sizeof(void *));
    for (size_t entry = 0; entry < profile->values.count; entry++) {
        if (!dictionary_add_entry(&encoder->dictionary, entry))
            continue;
        const struct profile_key *key = profile_key_at(profile, entry);
        Pprof__Sample sample = labelled_sample(encoder, key);
        if (profile_longest_wait(profile, entry).length)
            add_longest_wait(encoder, &sample, profile_longest_wait(profile, entry));
        sample.n_locations = encoder->dictionary.stack.count;
        sample.locations = arena_alloc(&encoder->arena, sample.n_locations, sizeof(uint64_t));
        for (size_t i = 0; i < sample.n_locations; i++)
            sample.locations[i] = encoder->dictionary.stack.items[i];
        sample.n_values = message->n_sample_types;
        sample.values = arena_alloc(&encoder->arena, sample.n_values, sizeof(int64_t));
        sample.values[2 * key->event] = (int64_t)profile->values.items[entry].samples;
        sample.values[2 * key->event + 1] = (int64_t)profile->values.items[entry].weight;
        message->samples[message->n_samples++] = arena_copy(&encoder->arena, &sample, sizeof(sample));
    }
}

static void add_locations(struct encoder *encoder)
{
    const struct dictionary *dictionary = &encoder->dictionary;
    Pprof__Profile *message = &encoder->message;

    message->n_locations = pool_last_id(&dictionary->locations);
    message->locations = wire_new_list(&encoder->arena, &pprof__location__descriptor, message->n_locations);
    for (uint32_t id = 1; id <= message->n_locations; id++) {
        const struct listed_location *listed = pool_bytes(&dictionary->locations, id);
        Pprof__Location *location = message->locations[id - 1];
        location->id = id;
        location->mapping = listed->mapping;
        location->n_lines = dictionary_count_lines(dictionary, id);
        location->lines = wire_new_list(&encoder->arena, &pprof__line__descriptor, location->n_lines);
        for (size_t i = 0; i < location->n_lines; i++) {
            location->lines[i]->function = listed->lines[i].function;
            location->lines[i]->line = listed->lines[i].line;
        }
    }
}

static void add_functions_and_mappings(struct encoder *encoder)
{
    const struct dictionary *dictionary = &encoder->dictionary;
    Pprof__Profile *message = &encoder->message;

    message->n_functions = pool_last_id(&dictionary->functions);
    message->functions = wire_new_list(&encoder->arena, &pprof__function__descriptor, message->n_functions);
    for (uint32_t id = 1; id <= message->n_functions; id++) {
        const struct listed_function *listed = pool_bytes(&dictionary->functions, id);
        Pprof__Function *function = message->functions[id - 1];
        *function = (Pprof__Function){function->base, id, listed->name, listed->system_name, listed->file};
    }
    message->n_mappings = pool_last_id(&dictionary->mappings);
    message->mappings = wire_new_list(&encoder->arena, &pprof__mapping__descriptor, message->n_mappings);
    for (uint32_t id = 1; id <= message->n_mappings; id++) {
        Pprof__Mapping *mapping = message->mappings[id - 1];
        /* Otherwise pprof goes looking for the file. */
        *mapping = (Pprof__Mapping){
            mapping->base, id,  *(const string_id *)pool_bytes(&dictionary->mappings, id), true, true,
            true,          true};
    }
}

/* Takes the text, and leaves out an empty one. */
static void add_comment(struct encoder *encoder, const char *prefix, const char *separator, char *text)
{
    char *comment = alloc_printf("%s%s%s", prefix, separator, text);

    if (*text)
        encoder->message.comments_at[encoder->message.n_comments_at++] = string(encoder, comment);
    free(comment);
    free(text);
}

static void add_comments(struct encoder *encoder)
{
    const struct profile_facts *facts = &encoder->profile->facts;

    encoder->message.comments_at = arena_alloc(&encoder->arena, MAX_COMMENTS, sizeof(int64_t));
    add_comment(encoder, "", "", describe_profile(encoder->profile, NULL));
    add_comment(encoder, "", "", summary_describe_pauses(&facts->pauses));
    if (!quality_total(&facts->quality).samples && !facts->quality.lost && !facts->pauses.watched)
        return;
    add_comment(encoder, "", "", quality_describe_total(facts));
    for (size_t event = 0; event < facts->events.count; event++) {
        if (facts->events.count > 1)
            add_comment(encoder, facts->events.items[event].name, ": ",
                        quality_describe(facts, event, TOPIC_COUNTS));
        for (enum quality_topic topic = TOPIC_INFERRED; topic < TOPIC_COUNT; topic++)
            add_comment(encoder, "", "", quality_describe(facts, event, topic));
    }
    json_t *quality = quality_to_json(facts);
    add_comment(encoder, QUALITY_COMMENT_PREFIX, "", json_dumps(quality, JSON_COMPACT));
    json_decref(quality);
}

byte_list encode_pprof(struct view *view)
{
    const struct profile_facts *facts = &view->profile->facts;
    struct encoder encoder = {
        .profile = view->profile,
        .dictionary.view = view,
        .message = PPROF__PROFILE__INIT,
        .labelled = alloc_zeroed(pool_last_id(&view->profile->label_sets) + 1, sizeof(Pprof__Sample))};

    add_comments(&encoder);
    add_types(&encoder);
    add_samples(&encoder);
    add_locations(&encoder);
    add_functions_and_mappings(&encoder);
    encoder.message.start = (int64_t)facts->period.start;
    encoder.message.duration = (int64_t)facts->period.length;
    encoder.message.strings =
        dictionary_list_strings(&encoder.dictionary, &encoder.arena, &encoder.message.n_strings);
    byte_list bytes = wire_pack(&encoder.message);

    dictionary_free(&encoder.dictionary);
    arena_free(&encoder.arena);
    free(encoder.labelled);
    return bytes;
}

void write_pprof(FILE *stream, struct view *view)
{
    wire_write(stream, wire_gzip(encode_pprof(view)));
}
