#include "profile/merge.h"

#include "profile/labels.h"

void merger_open_with_same_names(struct merger *merger, struct profile *to, const struct profile *from)
{
    *merger = (struct merger){.to = to, .from = from};
}

void merger_open(struct merger *merger, struct profile *to, const struct profile *from)
{
    merger_open_with_same_names(merger, to, from);
    merger->frames = alloc_zeroed(pool_last_id(&from->names.frames) + 1, sizeof(frame_id));
}

void merger_close(struct merger *merger)
{
    free(merger->frames);
    vector_free(&merger->stack);
    vector_free(&merger->label_sets);
}

static string_id carry_string(const struct merger *merger, string_id string)
{
    return merger->frames
               ? pool_intern_text(&merger->to->names.strings, names_get_string(&merger->from->names, string))
               : string;
}

frame_id merger_frame(struct merger *merger, frame_id id)
{
    if (!merger->frames || !id)
        return id;
    if (!merger->frames[id]) {
        struct frame frame = *names_get_frame(&merger->from->names, id);
        struct function function = *names_get_function(&merger->from->names, frame.function);
        function.owner = carry_string(merger, function.owner);
        function.name = carry_string(merger, function.name);
        function.signature = carry_string(merger, function.signature);
        function.source_file = carry_string(merger, function.source_file);
        frame.function = pool_intern(&merger->to->names.functions, &function, sizeof(function));
        merger->frames[id] = pool_intern(&merger->to->names.frames, &frame, sizeof(frame));
    }
    return merger->frames[id];
}

struct label_set merger_labels(struct merger *merger, const struct label_set *labels)
{
    const struct names *names = merger->frames ? &merger->from->names : &merger->to->names;
    struct label_set carried = {0};

    for (enum label_kind kind = 0; kind < LABEL_KINDS; kind++) {
        struct label_field fields[MAX_LABEL_FIELDS];
        if (!labels->values[kind])
            continue;
        label_traits[kind].get_fields(merger->from, names, labels->values[kind], fields);
        carried.values[kind] = label_traits[kind].intern(merger->to, fields, &carried);
    }
    return carried;
}

process_id merger_process(struct merger *merger, process_id id)
{
    return merger_labels(merger, &(struct label_set){.values[LABEL_PROCESS] = id}).values[LABEL_PROCESS];
}

stack_id merger_stack(struct merger *merger, stack_id stack)
{
    stacks_expand(&merger->from->stacks, stack, &merger->stack);
    vector_for_each (frame, &merger->stack)
        *frame = merger_frame(merger, *frame);
    return stacks_intern(&merger->to->stacks, merger->stack.items, merger->stack.count);
}

struct profile_key merger_key(struct merger *merger, const struct profile_key *key)
{
    while (merger->label_sets.count <= key->labels)
        vector_push(&merger->label_sets, 0);
    label_set_id *labels = &merger->label_sets.items[key->labels];

    if (!*labels) {
        struct label_set carried = merger_labels(merger, profile_labels_of(merger->from, key));
        *labels = profile_intern_labels(merger->to, &carried);
    }
    return (struct profile_key){
        .stack = merger_stack(merger, key->stack),
        .labels = *labels,
        .event = (uint32_t)event_specs_add(&merger->to->facts.events, profile_event_of(merger->from, key)),
    };
}

void profile_cover(struct profile *profile, struct period period)
{
    struct period *whole = &profile->facts.period;
    uint64_t end = whole->start + whole->length;

    if (!period.start)
        return;
    if (!whole->start || period.start < whole->start)
        whole->start = period.start;
    whole->length = (period.start + period.length > end ? period.start + period.length : end) - whole->start;
}

void facts_merge_quality(struct profile_facts *to, const struct profile_facts *from, uint32_t events)
{
    for (size_t i = 0; i < from->events.count; i++) {
        int index = event_specs_find_name(&to->events, from->events.items[i].name);
        if (index >= 0 && events & 1U << i)
            counts_add(&to->quality.events[index], &from->quality.events[i]);
    }
    to->quality.lost += from->quality.lost;
    to->quality.shed += from->quality.shed;
}

static void merge_waiters(struct merger *merger, uint32_t events)
{
    const struct profile *from = merger->from;

    for (uint32_t id = 1; id <= pool_last_id(&from->waiter_keys); id++) {
        const struct waiter_key *key = pool_bytes(&from->waiter_keys, id);
        if (!(events & 1U << key->event))
            continue;
        struct waiter_key carried = {
            merger_frame(merger, key->lock_class),
            merger_labels(merger, &(struct label_set){.values[LABEL_THREAD] = key->thread})
                .values[LABEL_THREAD],
            (uint32_t)event_specs_add(&merger->to->facts.events, &from->facts.events.items[key->event])};
        profile_add_waiter(merger->to, &carried, from->waited.items[id - 1]);
    }
}

void profile_merge_events(struct profile *to, const struct profile *from, uint32_t events)
{
    bool has_moments = to->keeps_moments && from->keeps_moments;
    struct profile_key *keys = alloc_zeroed(from->values.count, sizeof(*keys));
    struct merger merger;

    merger_open(&merger, to, from);
    for (size_t entry = 0; entry < from->values.count; entry++) {
        if (!(events & 1U << profile_key_at(from, entry)->event))
            continue;
        keys[entry] = merger_key(&merger, profile_key_at(from, entry));
        if (!has_moments)
            profile_add(to, &keys[entry], from->values.items[entry], from->facts.period);
        if (profile_longest_wait(from, entry).length)
            profile_note_wait(to, &keys[entry], profile_longest_wait(from, entry));
    }
    for (size_t i = 0; has_moments && i < from->moments.count; i++) {
        const struct moment *moment = &from->moments.items[i];
        if (events & 1U << profile_key_at(from, moment->entry)->event)
            profile_add(to, &keys[moment->entry], moment->value, moment->period);
    }

    to->facts.title = to->facts.title ? to->facts.title : carry_string(&merger, from->facts.title);
    for (process_id process = 1; process <= pool_last_id(&from->processes); process++)
        merger_process(&merger, process);
    profile_cover(to, from->facts.period);
    facts_merge_quality(&to->facts, &from->facts, events);
    merge_waiters(&merger, events);
    pause_totals_merge(&to->facts.pauses, &from->facts.pauses);
    vector_for_each (pause, &from->pauses)
        profile_list_pause(to, pause);
    packages_add_list(&to->facts.application, from->facts.application.text);
    to->facts.is_whole_run |= from->facts.is_whole_run;
    free(keys);
    merger_close(&merger);
}

void profile_merge(struct profile *to, const struct profile *from)
{
    for (size_t i = 0; i < from->facts.events.count; i++)
        event_specs_add(&to->facts.events, &from->facts.events.items[i]);
    profile_merge_events(to, from, ALL_EVENTS);
}
