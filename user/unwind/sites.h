/* The cache of sites. Once it is warm, a walk reads nothing from the target. */
#pragma once

#include "unwind/site.h"

struct sites {
    struct site_draft draft;
    struct map by_key;
    struct site *native_sites;
    uint64_t native_generation;
    VECTOR(const struct site *) new_in_sample;
};

void sites_init(struct sites *sites, const struct arch *arch, struct memory *memory, struct natives *natives,
                struct names *names);
void sites_free(struct sites *sites);
/* `time` is as for natives->describe. */
const struct site *sites_find_slowly(struct sites *sites, uint64_t pc, bool is_top, uint64_t time);
/* Asks for the cache lines that a walk of this stack will want, all at once and not one after another. */
void sites_prefetch(const struct sites *sites, const struct region *stack);
/* Drops the sites that were made for a sample that is not proved. */
void sites_end_sample(struct sites *sites, bool is_proved);
/* Frees the sites whose code is gone. Until then, every site that a walk has got stays. */
void sites_bury(struct sites *sites);

static inline uint64_t site_key(uint64_t pc, bool is_top)
{
    return pc << 1 | is_top;
}

static inline uint64_t site_pc(const struct site *site)
{
    return site->key >> 1;
}

/* Returns NULL if the pc is in no code that can be named. */
static inline const struct site *sites_find(struct sites *sites, uint64_t pc, bool is_top, uint64_t time)
{
    const struct site *site = map_get(&sites->by_key, site_key(pc, is_top));

    /* A walk's time goes to cache misses, and this spares the one on the blob. */
    if (site && site->generation && sites->draft.jvm &&
        site->generation == sites->draft.jvm->epochs.now.generation[LIFETIME_CODE])
        return site;
    return sites_find_slowly(sites, pc, is_top, time);
}
