#include "native/libraries.h"

#include <errno.h>

#include "base/clock.h"
#include "base/sorted.h"
#include "base/text.h"
#include "process/link_order.h"

enum {
    /* Holds the program headers and the build id, so another library at the same address differs here. */
    FINGERPRINT_SIZE = 768,
    /* Reading the mappings holds the target's mmap lock. So it is limited to one part in this many of the
     * time, after a burst of REREAD_BURST_MS. */
    REREAD_TIME_RATIO = 100,
    REREAD_BURST_MS = 100,
};

struct loaded {
    struct mapping mapping;
    struct library *library;
    uint64_t bias;
    uint64_t known_since;
    bool is_opened;
    uint8_t *fingerprint; /* followed by room for its next reading */
};

struct libraries {
    struct natives natives;
    const struct arch *arch;
    struct process *process;
    struct elf_cache *elf_cache;
    VECTOR(struct loaded) loaded;
    uint64_t read_at;
    uint64_t rate_limit_time; /* when the readings so far will be within the rate limit */
};

static void unload(struct libraries *libraries, struct loaded *loaded)
{
    elf_cache_release(libraries->elf_cache, loaded->library);
    free(loaded->mapping.path);
    free(loaded->fingerprint);
}

static bool is_same(const struct mapping *a, const struct mapping *b)
{
    return a->start == b->start && a->end == b->end && a->offset == b->offset && a->device == b->device &&
           a->inode == b->inode;
}

static void update_mappings(struct libraries *libraries, mapping_list *mappings)
{
    __typeof__(libraries->loaded) old = libraries->loaded;

    memset(&libraries->loaded, 0, sizeof(libraries->loaded));
    vector_for_each (mapping, mappings) {
        struct loaded *before = vector_floor(&old, mapping->end - 1);
        struct loaded loaded = {.mapping = *mapping};
        if (before && is_same(&before->mapping, mapping)) {
            free(mapping->path);
            loaded = *before;
            *before = (struct loaded){.mapping.start = mapping->start};
        } else if (before && before->mapping.end > mapping->start &&
                   before->mapping.inode != mapping->inode) {
            loaded.known_since = libraries->read_at;
        }
        vector_push(&libraries->loaded, loaded);
    }
    vector_for_each (loaded, &old) {
        libraries->natives.generation += loaded->is_opened;
        unload(libraries, loaded);
    }
    vector_free(&old);
    vector_free(mappings);
}

static void reread(struct libraries *libraries)
{
    uint64_t now = clock_now(), cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID);
    mapping_list mappings = {0};

    libraries->read_at = now;
    /* An exiting process shows no mappings, and its last samples still need the old ones. */
    if (mappings_read(libraries->process, &mappings) == 0 && mappings.count)
        update_mappings(libraries, &mappings);
    if (libraries->rate_limit_time < now)
        libraries->rate_limit_time = now;
    libraries->rate_limit_time += REREAD_TIME_RATIO * (clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_time);
}

static void reread_rate_limited(struct libraries *libraries)
{
    if (libraries->rate_limit_time < clock_now() + REREAD_BURST_MS * MILLISECOND * REREAD_TIME_RATIO)
        reread(libraries);
}

static struct loaded *open_loaded(struct libraries *libraries, struct loaded *loaded)
{
    if (!loaded || loaded->is_opened)
        return loaded;
    loaded->is_opened = true;
    /* The JVM is never unloaded. */
    if (!mapping_is_jvm(&loaded->mapping)) {
        loaded->fingerprint = alloc_zeroed(2, FINGERPRINT_SIZE);
        if (!memory_read(&libraries->process->memory, loaded->mapping.image_start, loaded->fingerprint,
                         FINGERPRINT_SIZE)) {
            free(loaded->fingerprint);
            loaded->fingerprint = NULL;
        }
    }
    loaded->library =
        elf_cache_acquire(libraries->elf_cache, libraries->arch, libraries->process, &loaded->mapping);
    if (loaded->library && !library_find_bias(loaded->library, &loaded->mapping, &loaded->bias)) {
        elf_cache_release(libraries->elf_cache, loaded->library);
        loaded->library = NULL;
    }
    return loaded;
}

static struct loaded *find(struct libraries *libraries, uint64_t address)
{
    struct loaded *loaded = vector_floor(&libraries->loaded, address);
    return loaded && address < loaded->mapping.end ? loaded : NULL;
}

/* A mapping whose library has not been opened yet may have been replaced since it was listed. */
static bool is_missing_or_stale(const struct libraries *libraries, const struct loaded *loaded)
{
    return !loaded || (!loaded->is_opened && !mapping_is_current(libraries->process, &loaded->mapping));
}

static bool describe(struct natives *natives, uint64_t address, uint64_t time, struct native_code *code)
{
    struct libraries *libraries = (struct libraries *)natives;
    struct loaded *loaded = find(libraries, address);

    if (time > libraries->read_at && is_missing_or_stale(libraries, loaded)) {
        reread_rate_limited(libraries);
        loaded = find(libraries, address);
    }
    if (!open_loaded(libraries, loaded))
        return false;

    if (loaded->library) {
        library_describe(loaded->library, address - loaded->bias, code);
    } else {
        *code =
            (struct native_code){.function = address - loaded->mapping.image_start, .unwind = UNWIND_UNKNOWN};
    }
    code->library = mapping_file_name(&loaded->mapping);
    code->known_since = loaded->known_since;
    return true;
}

static struct loaded *find_jvm(struct libraries *libraries)
{
    vector_for_each (loaded, &libraries->loaded)
        if (mapping_is_jvm(&loaded->mapping))
            return loaded;
    return NULL;
}

static uint64_t find_jvm_variable(struct natives *natives, const char *name)
{
    struct libraries *libraries = (struct libraries *)natives;
    const struct loaded *jvm = open_loaded(libraries, find_jvm(libraries));
    uint64_t address = jvm && jvm->library ? library_find_variable(jvm->library, name) : 0;

    return address ? address + jvm->bias : 0;
}

struct libraries *libraries_new(const struct arch *arch, struct process *process, struct elf_cache *elf_cache)
{
    struct libraries *libraries = alloc_zeroed(1, sizeof(*libraries));

    libraries->natives = (struct natives){describe, find_jvm_variable, 0};
    libraries->arch = arch;
    libraries->process = process;
    libraries->elf_cache = elf_cache;
    return libraries;
}

void libraries_free(struct libraries *libraries)
{
    if (!libraries)
        return;
    vector_for_each (loaded, &libraries->loaded)
        unload(libraries, loaded);
    vector_free(&libraries->loaded);
    free(libraries);
}

struct natives *libraries_natives(struct libraries *libraries)
{
    return &libraries->natives;
}

bool libraries_have_jvm(struct libraries *libraries)
{
    if (!find_jvm(libraries))
        reread_rate_limited(libraries);
    return find_jvm(libraries);
}

struct library *libraries_open_jvm(struct libraries *libraries)
{
    const struct loaded *jvm = open_loaded(libraries, find_jvm(libraries));
    return jvm ? jvm->library : NULL;
}

static struct loaded *find_by_name(struct libraries *libraries, const char *name)
{
    vector_for_each (loaded, &libraries->loaded) {
        const char *file = strchr(name, '/') ? loaded->mapping.path : mapping_file_name(&loaded->mapping);
        if (text_starts_with(file, name) && strchr(".-", file[strlen(name)]))
            return loaded;
    }
    return NULL;
}

int libraries_find_function(struct libraries *libraries, const char *name, const char *pattern,
                            struct code_place *place)
{
    if (!find_by_name(libraries, name))
        reread_rate_limited(libraries);
    const struct loaded *loaded = open_loaded(libraries, find_by_name(libraries, name));

    if (!loaded)
        return -ENOENT;
    if (!loaded->library || !library_find_function(loaded->library, pattern, place))
        return -ESRCH;
    place->address += loaded->bias;
    return place->fd < 0 ? -EACCES : 0;
}

static struct loaded *find_image(struct libraries *libraries, uint64_t address)
{
    vector_for_each (loaded, &libraries->loaded)
        if (loaded->mapping.image_start == address)
            return loaded;
    return NULL;
}

static bool exports(struct libraries *libraries, struct loaded *loaded, const char *pattern)
{
    struct code_place place;

    return open_loaded(libraries, loaded) && loaded->library &&
           library_find_function(loaded->library, pattern, &place) && place.is_exported;
}

const char *libraries_find_interposer(struct libraries *libraries, const char *name, const char *pattern)
{
    struct loaded *named = find_by_name(libraries, name), *first = NULL;
    image_list images = {0};

    if (exports(libraries, named, pattern))
        link_order_read(libraries->process, &images);
    for (size_t i = 0; i < images.count && !first; i++) {
        struct loaded *loaded = find_image(libraries, images.items[i]);
        first = exports(libraries, loaded, pattern) ? loaded : NULL;
    }
    vector_free(&images);
    return first && first->mapping.image_start != named->mapping.image_start
               ? mapping_file_name(&first->mapping)
               : NULL;
}

void libraries_recheck(struct libraries *libraries)
{
    struct memory *memory = &libraries->process->memory;
    VECTOR(struct span) spans = {0};
    bool has_changed = false;

    vector_for_each (loaded, &libraries->loaded)
        if (loaded->fingerprint)
            vector_push(&spans,
                        (struct span){loaded->mapping.image_start, loaded->fingerprint + FINGERPRINT_SIZE,
                                      FINGERPRINT_SIZE, false});
    bool is_whole = memory->read(memory, spans.items, spans.count);

    vector_for_each (loaded, &libraries->loaded) {
        uint8_t *before = loaded->fingerprint, *now = before ? before + FINGERPRINT_SIZE : NULL;
        if (!before)
            continue;
        bool is_read = is_whole || memory_read(memory, loaded->mapping.image_start, now, FINGERPRINT_SIZE);
        if (!memory->is_gone && (!is_read || memcmp(before, now, FINGERPRINT_SIZE) != 0)) {
            loaded->mapping.inode = UINT64_MAX; /* a new file may have got the same number */
            has_changed = true;
        }
    }
    vector_free(&spans);
    if (has_changed)
        reread(libraries);
}
