#include "unwind/sites.h"

void sites_init(struct sites *sites, const struct arch *arch, struct memory *memory, struct natives *natives,
                struct names *names)
{
    *sites = (struct sites){
        .draft = {.arch = arch, .memory = memory, .natives = natives, .names = names},
        .native_generation = natives->generation,
    };
}

static void free_rules(struct site_details *details)
{
    for (size_t i = 0; details && i < details->rule_count; i++)
        free(details->rules[i]);
}

static void free_list(struct sites *sites, struct site *site)
{
    for (struct site *next; site; site = next) {
        next = site->next;
        /* Newer code at the same address may have taken the key. */
        if (map_get(&sites->by_key, site->key) == site)
            map_remove(&sites->by_key, site->key);
        free_rules(site->details);
        free(site->details);
        free(site);
    }
}

static void forget_blob(void *sites, struct blob *blob)
{
    free_list(sites, blob->sites);
}

void sites_end_sample(struct sites *sites, bool is_proved)
{
    /* The new sites of an unproved sample may name methods that were read after being replaced. They leave
     * the table now, and are freed with their blobs. */
    vector_for_each (site, &sites->new_in_sample)
        if (!is_proved)
            map_remove(&sites->by_key, (*site)->key);
    sites->new_in_sample.count = 0;
}

void sites_free_stale(struct sites *sites)
{
    if (sites->draft.jvm)
        code_cache_free_evicted(&sites->draft.jvm->code, forget_blob, sites);
    if (sites->native_generation != sites->draft.natives->generation) {
        free_list(sites, sites->native_sites);
        sites->native_sites = NULL;
        sites->native_generation = sites->draft.natives->generation;
    }
}

void sites_free(struct sites *sites)
{
    if (sites->draft.jvm)
        code_cache_evict_all(&sites->draft.jvm->code);
    sites_free_stale(sites);
    free_list(sites, sites->native_sites);
    map_clear(&sites->by_key, NULL);
    vector_free(&sites->new_in_sample);
    vector_free(&sites->draft.frames);
}

static bool fill_draft(struct site_draft *draft, uint64_t time)
{
    struct jvm *jvm = draft->jvm;

    if (!jvm || !code_cache_holds(&jvm->code, draft->pc))
        return site_resolve_native(draft, time);

    /* A call can be the last instruction of its blob. */
    struct blob *blob = draft->site->blob = code_cache_find(&jvm->code, draft->pc - !draft->is_top);
    if (!blob)
        return false;
    if (blob_is_method(blob))
        return site_resolve_method(draft, blob);
    return blob->kind == BLOB_INTERPRETER ? site_resolve_interpreter(draft, blob)
                                          : site_resolve_stub(draft, blob);
}

static const struct site *resolve(struct sites *sites, uint64_t pc, bool is_top, uint64_t time)
{
    struct site_draft *draft = &sites->draft;
    struct site head = {.key = site_key(pc, is_top)};

    draft->pc = pc;
    draft->is_top = is_top;
    draft->site = &head;
    draft->details = (struct site_details){0};
    draft->codelet = (struct codelet_state){.fp = expression_of(draft->arch->fp)};
    draft->frames.count = 0;
    bool is_resolved = head.key >> 1 == pc && fill_draft(draft, time) && draft->frames.count <= UINT16_MAX;
    draft->site = NULL;
    if (!is_resolved) {
        free_rules(&draft->details);
        return NULL;
    }

    struct site *site = alloc_zeroed(1, sizeof(*site) + draft->frames.count * sizeof(frame_id));
    struct site **list = head.blob ? &head.blob->sites : &sites->native_sites;
    *site = head;
    for (; site->frame_count < draft->frames.count; site->frame_count++)
        site->frames[site->frame_count] = draft->frames.items[site->frame_count];
    if (site->kind != SITE_FIXED_FRAME)
        site->details = alloc_copy(&draft->details, sizeof(draft->details));
    site->next = *list;
    *list = site;
    map_put(&sites->by_key, site->key, site);
    if (site->blob && blob_is_method(site->blob))
        vector_push(&sites->new_in_sample, site);
    return site;
}

/* Any word that points into the code cache may be a return address. */
void sites_prefetch(const struct sites *sites, const struct region *stack)
{
    enum { BATCH = 128, CACHE_LINE = 64 };
    const struct map *map = &sites->by_key;
    const struct jvm *jvm = sites->draft.jvm;
    uint64_t start = jvm ? jvm->code.start : 0, size = jvm && map->count ? jvm->code.end - start : 0;
    uint64_t mask = sites->draft.arch->return_address_mask, pcs[BATCH], last = 0;

    /* The copy was written by another CPU. Asking for all of it at once overlaps the misses. */
    for (size_t at = 0; size && at < stack->size; at += CACHE_LINE)
        __builtin_prefetch(stack->bytes + at, 0, 2);
    /* Frames are aligned to 16 bytes, and a return address is the upper word of those. */
    for (size_t at = (8 - stack->start) % 16; size && at + 8 <= stack->size;) {
        size_t count = 0;
        for (; count < BATCH && at + 8 <= stack->size; at += 16) {
            memcpy(&pcs[count], stack->bytes + at, 8);
            pcs[count] &= mask;
            count += pcs[count] - start < size;
        }
        size_t distinct = 0;
        for (size_t i = 0; i < count; last = pcs[i++])
            if (pcs[i] != last)
                __builtin_prefetch(&map->slots[map_home(map, site_key(pcs[distinct++] = pcs[i], false))]);
        for (size_t i = 0; i < distinct; i++) {
            const char *site = map_probe(map, site_key(pcs[i], false))->value;
            __builtin_prefetch(site);
            __builtin_prefetch((const void *)((uintptr_t)site + sizeof(struct site)));
        }
    }
}

const struct site *sites_find_slow_path(struct sites *sites, uint64_t pc, bool is_top, uint64_t time)
{
    struct site *site = map_get(&sites->by_key, site_key(pc, is_top));
    struct jvm *jvm = sites->draft.jvm;

    if (site && !site->blob && sites->native_generation == sites->draft.natives->generation)
        return site;
    if (!site || !site->blob || !jvm || !code_cache_use(&jvm->code, site->blob))
        return resolve(sites, pc, is_top, time);
    if (site->blob->lifetime == LIFETIME_CODE &&
        site->blob->freshness.first_read_at <= jvm->epochs.sample->time)
        site->generation = site->blob->freshness.generation;
    return site;
}
