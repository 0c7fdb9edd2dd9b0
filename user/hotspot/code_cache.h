/* The walker must know which CodeBlob holds a pc, and asking the target takes several system calls. This
 * module finds the blob through the code heap's segment map, as HotSpot does, and caches it for as long as
 * the epochs (epochs.h) show it to be valid. A blob that the JVM has freed or replaced is evicted at once,
 * but its copy is freed only between walks, because the walk in progress may still point at it. */
#pragma once

#include "hotspot/blob.h"

enum { MAX_CODE_HEAPS = 8 };

typedef VECTOR(struct blob *) blob_list;

struct placed_blob {
    uint64_t start;
    struct blob *blob;
};

struct code_cache {
    const struct vm *vm;
    struct epochs *epochs;
    struct code_heap {
        uint64_t start, end, segment_map;
        unsigned segment_shift;
    } heaps[MAX_CODE_HEAPS];
    size_t heap_count;
    uint64_t start, end; /* around all heaps */

    VECTOR(struct placed_blob) blobs; /* in address order; none overlap */
    blob_list evicted;
    uint64_t nmethod_name; /* for blob_read */
};

/* Finds the heaps, which come into being while the JVM starts. */
void code_cache_locate(struct code_cache *cache);

static inline bool code_cache_holds(const struct code_cache *cache, uint64_t pc)
{
    return pc >= cache->start && pc < cache->end;
}

/* Returns NULL if no live blob's code holds the pc. The blob lasts until the next code_cache_free_evicted. */
struct blob *code_cache_find(struct code_cache *cache, uint64_t pc);
/* Returns false, and evicts the blob, if something else has taken its place. */
bool code_cache_recheck(struct code_cache *cache, struct blob *blob);

static inline bool code_cache_use(struct code_cache *cache, struct blob *blob)
{
    if (blob->is_evicted || (!epochs_is_fresh(cache->epochs, &blob->freshness, blob->lifetime) &&
                             !code_cache_recheck(cache, blob)))
        return false;
    epochs_use(cache->epochs, &blob->freshness, blob->lifetime);
    return true;
}

/* Frees the blobs that have been evicted, passing each to `forget` first. */
void code_cache_free_evicted(struct code_cache *cache, void (*forget)(void *context, struct blob *),
                             void *context);
void code_cache_evict_all(struct code_cache *cache);
/* Call code_cache_evict_all and code_cache_free_evicted first. */
void code_cache_free(struct code_cache *cache);

/* Walks the first blobs of each heap for one of this kind. Returns it for blob_free, or NULL. */
struct blob *code_cache_search_early_blobs(const struct code_cache *cache, enum blob_kind kind);
