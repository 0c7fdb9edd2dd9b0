/* A resource for each process, with a profile for each event. */
#include "otlp.pb-c.h"
#include "output/dictionary.h"
#include "output/quality_text.h"
#include "output/writers.h"

struct attribute {
    string_id key, text;
    uint32_t number; /* if there is no text */
};

typedef VECTOR(Otlp__Sample *) sample_list;

struct encoder {
    const struct profile *profile;
    struct dictionary dictionary;
    struct arena arena;
    struct pool attributes, stacks;
    sample_list *samples; /* by process and event */
};

static int32_t add_attribute(struct encoder *encoder, const char *key, const char *text, uint32_t number)
{
    struct attribute attribute = {dictionary_string(&encoder->dictionary, key),
                                  dictionary_string(&encoder->dictionary, text), number};
    return (int32_t)pool_intern(&encoder->attributes, &attribute, sizeof(attribute));
}

static void label_sample(struct encoder *encoder, Otlp__Sample *sample, const struct label_set *labels)
{
    struct label_attribute attributes[MAX_LABEL_ATTRIBUTES];
    size_t count = labels_list_attributes(encoder->profile, labels, attributes);

    sample->attributes_at = arena_alloc(&encoder->arena, count, sizeof(int32_t));
    for (const struct label_attribute *each = attributes; each < attributes + count; each++)
        if (!label_traits[each->kind].is_otlp_resource)
            sample->attributes_at[sample->n_attributes_at++] = add_attribute(
                encoder, each->keys.otlp, each->field.text ? each->field.text : "", each->field.number);
}

static bool counts_samples(const struct event_spec *event)
{
    return event->traits->counts_otlp_samples && event->interval;
}

static void add_samples(struct encoder *encoder)
{
    const struct profile *profile = encoder->profile;

    for (size_t entry = 0; entry < profile->values.count; entry++) {
        if (!dictionary_add_entry(&encoder->dictionary, entry))
            continue;
        const struct profile_key *key = profile_key_at(profile, entry);
        const struct profile_value *value = &profile->values.items[entry];
        Otlp__Sample *sample = wire_new(&encoder->arena, &otlp__sample__descriptor);
        sample->stack_at = (int32_t)pool_intern(&encoder->stacks, encoder->dictionary.stack.items,
                                                encoder->dictionary.stack.count * sizeof(uint32_t));
        sample->n_values = 1;
        sample->values =
            arena_copy(&encoder->arena,
                       counts_samples(profile_event_of(profile, key)) ? &value->samples : &value->weight,
                       sizeof(int64_t));
        const struct label_set *labels = profile_labels_of(profile, key);
        label_sample(encoder, sample, labels);
        vector_push(&encoder->samples[labels->values[LABEL_PROCESS] * MAX_EVENTS + key->event], sample);
    }
}

static Otlp__Value *new_value(struct encoder *encoder, string_id text, uint32_t number)
{
    Otlp__Value *value = wire_new(&encoder->arena, &otlp__value__descriptor);

    value->kind_case = text ? OTLP__VALUE__KIND_TEXT : OTLP__VALUE__KIND_NUMBER;
    if (text)
        value->text = (char *)pool_bytes(&encoder->dictionary.strings, text);
    else
        value->number = number;
    return value;
}

static void describe_resource(struct encoder *encoder, Otlp__Resource *resource, const char *key,
                              const char *text, uint32_t number)
{
    if (!*text && !number)
        return;
    Otlp__KeyValue *attribute = resource->attributes[resource->n_attributes++] =
        wire_new(&encoder->arena, &otlp__key_value__descriptor);
    attribute->key = (char *)key;
    attribute->value = new_value(encoder, dictionary_string(&encoder->dictionary, text), number);
}

static Otlp__Resource *new_resource(struct encoder *encoder, process_id id, const struct service *service)
{
    const struct process_label *process =
        id ? profile_get_process(encoder->profile, id) : &(struct process_label){0};
    const char *name = names_get_string(&encoder->profile->names, process->name);
    struct label_attribute attributes[MAX_LABEL_ATTRIBUTES];
    size_t count = labels_list_attributes(encoder->profile, &(struct label_set){.values[LABEL_PROCESS] = id},
                                          attributes);
    Otlp__Resource *resource = wire_new(&encoder->arena, &otlp__resource__descriptor);

    resource->attributes = arena_alloc(&encoder->arena, 1 + count + service->labels.count, sizeof(void *));
    describe_resource(encoder, resource, "service.name", service_name(service, name), 0);
    for (const struct label_attribute *each = attributes; each < attributes + count; each++)
        describe_resource(encoder, resource, each->keys.otlp, each->field.text ? each->field.text : "",
                          each->field.number);
    vector_for_each (label, &service->labels)
        describe_resource(encoder, resource, label->name, label->value, 0);
    return resource;
}

static Otlp__ValueType *value_type(struct encoder *encoder, const char *type, enum unit unit)
{
    Otlp__ValueType *message = wire_new(&encoder->arena, &otlp__value_type__descriptor);

    message->type_at = (int32_t)dictionary_string(&encoder->dictionary, type);
    message->unit_at = (int32_t)dictionary_string(&encoder->dictionary, unit_name(unit));
    return message;
}

static void add_quality(struct encoder *encoder, Otlp__Profile *profile, size_t event)
{
    profile->attributes_at = arena_alloc(&encoder->arena, TOPIC_COUNT, sizeof(int32_t));
    for (enum quality_topic topic = 0; topic < TOPIC_COUNT; topic++) {
        char *key = alloc_printf("hotwalk.%s", quality_topic_key(topic)),
             *text = quality_describe(&encoder->profile->facts, event, topic);
        if (*text)
            profile->attributes_at[profile->n_attributes_at++] = add_attribute(encoder, key, text, 0);
        free(key);
        free(text);
    }
}

static Otlp__ScopeProfiles *new_scope(struct encoder *encoder, process_id process)
{
    const struct profile_facts *facts = &encoder->profile->facts;
    Otlp__ScopeProfiles *scope = wire_new(&encoder->arena, &otlp__scope_profiles__descriptor);

    scope->scope = wire_new(&encoder->arena, &otlp__scope__descriptor);
    scope->scope->name = "hotwalk";
    scope->scope->version = HOTWALK_VERSION;
    scope->profiles = wire_new_list(&encoder->arena, &otlp__profile__descriptor, facts->events.count);
    for (size_t index = 0; index < facts->events.count; index++) {
        const struct event_spec *event = &facts->events.items[index];
        const sample_list *samples = &encoder->samples[process * MAX_EVENTS + index];
        if (!samples->count)
            continue;
        Otlp__Profile *profile = scope->profiles[scope->n_profiles++];
        profile->period_type = value_type(encoder, event_spec_sample_type(event), event->unit);
        profile->sample_type =
            counts_samples(event) ? value_type(encoder, "samples", UNIT_COUNT) : profile->period_type;
        profile->period = event->traits->is_duration ? 0 : (int64_t)event->interval;
        profile->start = facts->period.start;
        profile->duration = facts->period.length;
        profile->samples = samples->items;
        profile->n_samples = samples->count;
        add_quality(encoder, profile, index);
    }
    return scope;
}

static void add_locations(struct encoder *encoder, Otlp__Dictionary *message)
{
    const struct dictionary *dictionary = &encoder->dictionary;

    message->n_locations = pool_last_id(&dictionary->locations) + 1;
    message->locations = wire_new_list(&encoder->arena, &otlp__location__descriptor, message->n_locations);
    for (uint32_t id = 1; id < message->n_locations; id++) {
        const struct listed_location *listed = pool_bytes(&dictionary->locations, id);
        int32_t type = add_attribute(encoder, "profile.frame.type",
                                     listed->kind == FRAME_KERNEL   ? "kernel"
                                     : listed->kind == FRAME_NATIVE ? "native"
                                                                    : "jvm",
                                     0);
        Otlp__Location *location = message->locations[id];
        location->mapping_at = (int32_t)listed->mapping;
        location->n_attributes_at = 1;
        location->attributes_at = arena_copy(&encoder->arena, &type, sizeof(type));
        location->n_lines = dictionary_count_lines(dictionary, id);
        location->lines = wire_new_list(&encoder->arena, &otlp__line__descriptor, location->n_lines);
        for (size_t i = 0; i < location->n_lines; i++) {
            location->lines[i]->function_at = (int32_t)listed->lines[i].function;
            location->lines[i]->line = listed->lines[i].line;
        }
    }
}

static void add_tables(struct encoder *encoder, Otlp__Dictionary *message)
{
    const struct dictionary *dictionary = &encoder->dictionary;
    struct arena *arena = &encoder->arena;

    message->links = wire_new_list(arena, &otlp__link__descriptor, message->n_links = 1);
    message->mappings = wire_new_list(arena, &otlp__mapping__descriptor,
                                      message->n_mappings = pool_last_id(&dictionary->mappings) + 1);
    for (uint32_t id = 1; id < message->n_mappings; id++)
        message->mappings[id]->file_at = *(const int32_t *)pool_bytes(&dictionary->mappings, id);
    message->functions = wire_new_list(arena, &otlp__function__descriptor,
                                       message->n_functions = pool_last_id(&dictionary->functions) + 1);
    for (uint32_t id = 1; id < message->n_functions; id++) {
        const struct listed_function *listed = pool_bytes(&dictionary->functions, id);
        Otlp__Function *function = message->functions[id];
        *function = (Otlp__Function){function->base, (int32_t)listed->name, (int32_t)listed->system_name,
                                     (int32_t)listed->file};
    }
    message->stacks = wire_new_list(arena, &otlp__stack__descriptor,
                                    message->n_stacks = pool_last_id(&encoder->stacks) + 1);
    for (uint32_t id = 1; id < message->n_stacks; id++) {
        message->stacks[id]->locations_at = (int32_t *)pool_bytes(&encoder->stacks, id);
        message->stacks[id]->n_locations_at = pool_size(&encoder->stacks, id) / sizeof(int32_t);
    }
    message->attributes = wire_new_list(arena, &otlp__attribute__descriptor,
                                        message->n_attributes = pool_last_id(&encoder->attributes) + 1);
    for (uint32_t id = 1; id < message->n_attributes; id++) {
        const struct attribute *attribute = pool_bytes(&encoder->attributes, id);
        message->attributes[id]->key_at = (int32_t)attribute->key;
        message->attributes[id]->value = new_value(encoder, attribute->text, attribute->number);
    }
    message->strings = dictionary_list_strings(dictionary, arena, &message->n_strings);
}

byte_list encode_otlp(struct view *view, const struct service *service)
{
    size_t process_count = pool_last_id(&view->profile->processes) + 1;
    struct encoder encoder = {.profile = view->profile,
                              .dictionary.view = view,
                              .samples = alloc_zeroed(process_count * MAX_EVENTS, sizeof(sample_list))};
    Otlp__Dictionary dictionary = OTLP__DICTIONARY__INIT;
    Otlp__Request request = OTLP__REQUEST__INIT;

    add_samples(&encoder);
    request.resources = wire_new_list(&encoder.arena, &otlp__resource_profiles__descriptor, process_count);
    for (process_id process = 0; process < process_count; process++) {
        Otlp__ScopeProfiles *scope = new_scope(&encoder, process);
        if (!scope->n_profiles)
            continue;
        Otlp__ResourceProfiles *resource = request.resources[request.n_resources++];
        resource->resource = new_resource(&encoder, process, service);
        resource->n_scopes = 1;
        resource->scopes = arena_copy(&encoder.arena, &scope, sizeof(scope));
    }
    add_locations(&encoder, &dictionary);
    add_tables(&encoder, &dictionary);
    request.dictionary = &dictionary;
    byte_list bytes = wire_pack(&request);

    for (size_t i = 0; i < process_count * MAX_EVENTS; i++)
        vector_free(&encoder.samples[i]);
    free(encoder.samples);
    pool_free(&encoder.attributes);
    pool_free(&encoder.stacks);
    dictionary_free(&encoder.dictionary);
    arena_free(&encoder.arena);
    return bytes;
}

void write_otlp(FILE *stream, struct view *view)
{
    wire_write(stream, encode_otlp(view, &(struct service){0}));
}
