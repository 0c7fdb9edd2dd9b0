#include "record/rotation.h"

#include <malloc.h>

#include "base/clock.h"

enum { WARM_UP_SECONDS = 60, SMALL_SIZE = 20000 };

static size_t size_of_names(const struct names *names, const struct target_set *targets)
{
    size_t size = pool_last_id(&names->strings) + pool_last_id(&names->frames);

    for (size_t i = 0; i < target_set_count(targets); i++) {
        const struct jvm *jvm = target_jvm(target_set_at(targets, i));
        size += jvm ? jvm->methods.by_address.count : 0;
    }
    return size;
}

static bool are_names_due(struct rotation *rotation, size_t size)
{
    uint64_t now = clock_now();

    if (!rotation->names_since)
        rotation->names_since = now;
    if (!rotation->working_size && now >= rotation->names_since + WARM_UP_SECONDS * SECOND)
        rotation->working_size = size + 1;
    if (!rotation->working_size || size < 2 * rotation->working_size || size < SMALL_SIZE)
        return false;
    *rotation = (struct rotation){.names_since = now};
    return true;
}

void rotation_empty_profile(struct rotation *rotation, const struct sampler *sampler,
                            const struct target_set *targets)
{
    bool forgets_names = are_names_due(rotation, size_of_names(&sampler->profile->names, targets));
    struct profile *profile = sampler->profile, old = *profile;
    struct merger merger;

    *profile = (struct profile){.keeps_moments = old.keeps_moments,
                                .facts.events = old.facts.events,
                                .facts.application = old.facts.application};
    if (forgets_names) {
        merger_open(&merger, profile, &old);
        kallsyms_forget_frames(sampler->kallsyms);
    } else {
        profile->names = old.names;
        old.names = (struct names){0};
        merger_open_with_same_names(&merger, profile, &old);
    }
    event_set_carry(sampler->events, &merger);
    for (size_t i = 0; i < target_set_count(targets); i++)
        target_carry(target_set_at(targets, i), &merger, forgets_names);
    merger_close(&merger);
    profile_free(&old);
    malloc_trim(0);
}
