#include "profile/profile.h"

/* Moments are never merged over more than this share of the profile's length. */
enum { FEWEST_TIME_STEPS = 256, MOST_TIME_STEPS = 1 << 14 };
enum { MOST_LISTED_PAUSES = 1 << 17 };

thread_id profile_intern_thread(struct profile *profile, uint32_t pid, uint32_t tid, const char *name)
{
    struct thread thread = {pid, tid, pool_intern_text(&profile->names.strings, name)};
    return pool_intern(&profile->threads, &thread, sizeof(thread));
}

process_id profile_intern_process(struct profile *profile, uint32_t pid, const char *name,
                                  const char *container)
{
    struct pool *strings = &profile->names.strings;
    struct process_label process = {pid, pool_intern_text(strings, name),
                                    pool_intern_text(strings, container)};

    return pool_intern(&profile->processes, &process, sizeof(process));
}

void profile_rename_process(struct profile *profile, process_id process, const char *name)
{
    ((struct process_label *)profile_get_process(profile, process))->name =
        pool_intern_text(&profile->names.strings, name);
}

label_set_id profile_intern_labels(struct profile *profile, const struct label_set *labels)
{
    return pool_intern(&profile->label_sets, labels, sizeof(*labels));
}

static uint32_t find_or_add_entry(struct profile *profile, const struct profile_key *key)
{
    uint32_t entry = pool_intern(&profile->keys, key, sizeof(*key)) - 1;

    if (entry == profile->values.count)
        vector_push(&profile->values, (struct profile_value){0});
    return entry;
}

void profile_add(struct profile *profile, const struct profile_key *key, struct profile_value value,
                 struct period period)
{
    uint32_t entry = find_or_add_entry(profile, key);

    profile->values.items[entry].samples += value.samples;
    profile->values.items[entry].weight += value.weight;
    if (profile->keeps_moments)
        vector_push(&profile->moments, (struct moment){period, value, entry});
}

void profile_add_pause(struct profile *profile, const struct pause *pause)
{
    pause_totals_add(&profile->facts.pauses, &pause->what);
    profile_list_pause(profile, pause);
}

void profile_list_pause(struct profile *profile, const struct pause *pause)
{
    if (profile->keeps_moments && profile->pauses.count < MOST_LISTED_PAUSES)
        vector_push(&profile->pauses, *pause);
}

void profile_note_wait(struct profile *profile, const struct profile_key *key, struct period wait)
{
    uint32_t entry = find_or_add_entry(profile, key);

    while (profile->longest_waits.count <= entry)
        vector_push(&profile->longest_waits, (struct period){0});
    if (wait.length > profile->longest_waits.items[entry].length)
        profile->longest_waits.items[entry] = wait;
}

void profile_add_waiter(struct profile *profile, const struct waiter_key *key, uint64_t time)
{
    uint32_t id = pool_intern(&profile->waiter_keys, key, sizeof(*key));

    if (id > profile->waited.count)
        vector_push(&profile->waited, 0);
    profile->waited.items[id - 1] += time;
}

static void multiply_value(struct profile_value *value, uint64_t factor)
{
    *value = (struct profile_value){value->samples * factor, value->weight * factor};
}

void profile_multiply(struct profile *profile, uint64_t factor)
{
    vector_for_each (value, &profile->values)
        multiply_value(value, factor);
    vector_for_each (moment, &profile->moments)
        multiply_value(&moment->value, factor);
}

static void merge_moments(struct profile *profile, uint64_t step)
{
    uint64_t origin = profile->facts.period.start;
    struct pool seen = {0};

    vector_for_each (each, &profile->moments) {
        struct moment moment = *each;
        uint64_t start = moment.period.start > origin ? moment.period.start - origin : 0;
        uint64_t first = start / step,
                 last = (start + moment.period.length - (moment.period.length > 0)) / step;
        uint32_t known = pool_last_id(&seen);
        uint32_t id = pool_intern(&seen, (uint64_t[]){moment.entry, first, last}, 3 * sizeof(uint64_t));
        struct moment *merged = &profile->moments.items[id - 1];

        if (id > known)
            *merged = (struct moment){{origin + first * step, (last + 1 - first) * step}, {0}, moment.entry};
        merged->value.samples += moment.value.samples;
        merged->value.weight += moment.value.weight;
    }
    profile->moments.count = pool_last_id(&seen);
    pool_free(&seen);
}

void profile_coarsen_moments(struct profile *profile, size_t most)
{
    /* Steps are powers of two, so those of a later call are made of whole ones of this. */
    for (uint64_t step = 1;
         profile->moments.count > most && step <= profile->facts.period.length / FEWEST_TIME_STEPS; step *= 4)
        if (step >= profile->facts.period.length / MOST_TIME_STEPS)
            merge_moments(profile, step);
}

void profile_free(struct profile *profile)
{
    names_free(&profile->names);
    stacks_free(&profile->stacks);
    pool_free(&profile->threads);
    pool_free(&profile->processes);
    pool_free(&profile->label_sets);
    pool_free(&profile->keys);
    vector_free(&profile->values);
    vector_free(&profile->moments);
    vector_free(&profile->pauses);
    vector_free(&profile->longest_waits);
    pool_free(&profile->waiter_keys);
    vector_free(&profile->waited);
}
