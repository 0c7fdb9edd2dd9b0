#include "pipeline/renewal.h"

#include <malloc.h>

#include "base/clock.h"

enum { WARM_UP_SECONDS = 60, SMALL_SIZE = 20000 };

static size_t size_of_names(const struct roster *roster)
{
    const struct names *names = &roster->profile->names;
    size_t size = pool_last_id(&names->strings) + pool_last_id(&names->frames);

    vector_for_each (subject, &roster->subjects)
        size += (*subject)->jvm ? (*subject)->jvm->methods.by_address.count : 0;
    return size;
}

static bool are_names_due(struct renewal *renewal, const struct roster *roster)
{
    uint64_t now = clock_now();
    size_t size = size_of_names(roster);

    if (!renewal->names_since)
        renewal->names_since = now;
    if (!renewal->working_size && now >= renewal->names_since + WARM_UP_SECONDS * SECOND)
        renewal->working_size = size + 1;
    if (!renewal->working_size || size < 2 * renewal->working_size || size < SMALL_SIZE)
        return false;
    *renewal = (struct renewal){.names_since = now};
    return true;
}

void renewal_empty_profile(struct renewal *renewal, struct roster *roster, struct kallsyms *kallsyms)
{
    bool forgets_names = are_names_due(renewal, roster);
    struct profile *profile = roster->profile, old = *profile;
    struct merger merger;

    *profile = (struct profile){.keeps_moments = old.keeps_moments, .facts.events = old.facts.events};
    if (forgets_names) {
        merger_open(&merger, profile, &old);
        kallsyms_forget_frames(kallsyms);
    } else {
        profile->names = old.names;
        old.names = (struct names){0};
        merger_open_with_same_names(&merger, profile, &old);
    }
    ledger_carry(roster->ledger, &merger);
    vector_for_each (subject, &roster->subjects)
        subject_renew(*subject, &merger, forgets_names);
    merger_close(&merger);
    profile_free(&old);
    malloc_trim(0);
}
