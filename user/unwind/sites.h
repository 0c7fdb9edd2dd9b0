/* A walk looks up a site (site.h) for every frame, so that lookup decides its speed. This cache keeps sites
 * in a hash table by pc and resolves them on a miss; once it is warm, a walk reads nothing from the target.
 * Sites are dropped with their blob, and all native ones when a library is unloaded. */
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
const struct site *sites_find_slow_path(struct sites *sites, uint64_t pc, bool is_top, uint64_t time);
/* Prefetches the cache lines that a walk of this stack will need, so that the misses overlap. */
void sites_prefetch(const struct sites *sites, const struct region *stack);
/* Drops the sites that were made for a sample that is not proved. */
void sites_end_sample(struct sites *sites, bool is_proved);
/* Frees the sites whose code is gone. Every site that a lookup has returned stays valid until this is
 * called. */
void sites_free_stale(struct sites *sites);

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

    /* A walk's time goes to cache misses. Checking the site's own generation avoids a miss on its blob. */
    if (site && site->generation && sites->draft.jvm &&
        site->generation == sites->draft.jvm->epochs.now.generation[LIFETIME_CODE])
        return site;
    return sites_find_slow_path(sites, pc, is_top, time);
}
