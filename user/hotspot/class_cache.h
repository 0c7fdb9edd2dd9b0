/* A sample of an allocation, an exception or a wait involves an object's class, which is known only as the
 * address of a Klass. This cache reads the names of the class and its superclasses, and keeps them by that
 * address. Classes can be unloaded, so an entry is read again when the epochs (epochs.h) no longer show it to
 * be valid. */
#pragma once

#include "base/map.h"
#include "hotspot/epochs.h"

enum { CLASS_MAX_LINEAGE = 32 };

struct java_class {
    struct freshness freshness;
    frame_id frame;
    bool is_lock; /* a thread that is parked on one of these waits for a lock, and not for work or an event */
    bool is_permanent;
    size_t lineage_count;
    string_id lineage[CLASS_MAX_LINEAGE]; /* its name and its superclasses', as methods' owners are spelt */
};

struct class_cache {
    const struct vm *vm;
    struct epochs *epochs;
    struct map by_address;
};

/* For the sample that is being walked. Returns NULL if there is no class at the address, or it cannot be
 * proved to have been there then. The result lasts until the next call. */
const struct java_class *class_cache_find(struct class_cache *cache, uint64_t address);
void class_cache_free(struct class_cache *cache);
