#include "profile/profile.h"

thread_id profile_intern_thread(struct profile *profile, uint32_t pid, uint32_t tid, const char *name)
{
    struct thread thread = {pid, tid, pool_intern_text(&profile->names.strings, name)};
    return pool_intern(&profile->threads, &thread, sizeof(thread));
}

/* Keeps the reasons in order of their counts. */
static void count_broken(struct profile_facts *facts, const char *reason, uint64_t samples)
{
    size_t index = 0;

    while (index < facts->broken.count && strcmp(facts->broken.items[index].reason, reason) != 0)
        index++;
    if (index == facts->broken.count)
        vector_push(&facts->broken, (struct broken_count){reason, 0});

    struct broken_count count = {reason, facts->broken.items[index].samples + samples};
    for (; index && facts->broken.items[index - 1].samples < count.samples; index--)
        facts->broken.items[index] = facts->broken.items[index - 1];
    facts->broken.items[index] = count;
}

void profile_add(struct profile *profile, const struct profile_key *key, uint64_t samples, uint64_t weight,
                 const char *broken_reason)
{
    size_t index = pool_intern(&profile->keys, key, sizeof(*key)) - 1;

    if (index == profile->values.count)
        vector_push(&profile->values, (struct profile_value){0});
    profile->values.items[index].samples += samples;
    profile->values.items[index].weight += weight;
    profile->facts.samples += samples;
    if (!broken_reason)
        profile->facts.whole += samples;
    else if (samples)
        count_broken(&profile->facts, broken_reason, samples);
}

void profile_free(struct profile *profile)
{
    names_free(&profile->names);
    stacks_free(&profile->stacks);
    pool_free(&profile->threads);
    pool_free(&profile->keys);
    vector_free(&profile->values);
    vector_free(&profile->facts.broken);
}
