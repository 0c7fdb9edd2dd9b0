#include "hotspot/class_cache.h"

#include "base/text.h"
#include "intern/stable_names.h"

/* "[Ljava/lang/String;" as "java.lang.String[]", for the caller to free. */
static char *dotted_name(const char *name)
{
    static const char *const primitives[] = {"Zboolean", "Bbyte", "Cchar",  "Sshort",
                                             "Iint",     "Jlong", "Ffloat", "Ddouble"};
    size_t dimensions = strspn(name, "[");
    const char *element = name + dimensions;
    VECTOR(char) dotted = {0};

    if (dimensions && *element == 'L')
        element++;
    else
        for (size_t i = 0; dimensions && i < ARRAY_LENGTH(primitives); i++)
            element = name[dimensions] == primitives[i][0] ? primitives[i] + 1 : element;
    for (; *element && *element != ';'; element++)
        vector_push(&dotted, (char)(*element == '/' ? '.' : *element));
    for (size_t i = 0; i < dimensions; i++)
        vector_append(&dotted, "[]", 2);
    vector_push(&dotted, '\0');
    return dotted.items;
}

static bool is_lock(const char *name)
{
    static const char *const locks[] = {
        "java/util/concurrent/locks/ReentrantLock$", "java/util/concurrent/locks/ReentrantReadWriteLock$",
        "java/util/concurrent/locks/StampedLock", "java/util/concurrent/Semaphore$"};

    for (size_t i = 0; i < ARRAY_LENGTH(locks); i++)
        if (text_starts_with(name, locks[i]))
            return true;
    return false;
}

static string_id read_name(const struct vm *vm, uint64_t klass)
{
    uint64_t symbol = klass % 8 ? 0 : field_read(vm->memory, klass, vm->layout.class_name);
    char *name;

    if (!symbol || !vm_read_symbols(vm, &symbol, 1, &name))
        return 0;
    stable_java_name(name);
    string_id id = pool_intern_text(&vm->names->strings, name);
    free(name);
    return id;
}

/* A chain of superclasses that was too long to read to its end is accepted. */
static bool descends_from_object(const struct vm *vm, const struct java_class *class)
{
    if (!class->lineage_count)
        return false;
    return class->lineage_count >= CLASS_MAX_LINEAGE ||
           strcmp(names_get_string(vm->names, class->lineage[class->lineage_count - 1]),
                  "java/lang/Object") == 0;
}

/* An address that was read from a moving object may point anywhere, so it only counts as a class if its
 * superclasses lead to Object. */
static bool read_class(const struct vm *vm, uint64_t address, struct java_class *class)
{
    *class = (struct java_class){0};
    for (string_id id; class->lineage_count < CLASS_MAX_LINEAGE && (id = read_name(vm, address));
         address = field_read(vm->memory, address, vm->layout.class_super))
        class->lineage[class->lineage_count++] = id;
    if (!descends_from_object(vm, class))
        return false;

    const char *name = names_get_string(vm->names, class->lineage[0]);
    char *dotted = dotted_name(name);
    class->frame = names_frame(vm->names, names_function(vm->names, name, dotted, ""), FRAME_CLASS, 0);
    class->is_permanent = text_starts_with(name, "java/");
    for (size_t i = 0; i < class->lineage_count; i++)
        class->is_lock |= is_lock(names_get_string(vm->names, class->lineage[i]));
    free(dotted);
    return true;
}

static struct java_class *reread(struct class_cache *cache, uint64_t address, struct java_class *cached)
{
    struct java_class class;

    if (!read_class(cache->vm, address, &class))
        return NULL;
    if (cached && memcmp(cached->lineage, class.lineage, sizeof(class.lineage)) == 0) {
        epochs_note_unchanged(cache->epochs, &cached->freshness);
        return cached;
    }
    free(cached);
    epochs_note_new(cache->epochs, &class.freshness);
    cached = alloc_copy(&class, sizeof(class));
    map_put(&cache->by_address, address, cached);
    return cached;
}

const struct java_class *class_cache_find(struct class_cache *cache, uint64_t address)
{
    struct java_class *class = map_get(&cache->by_address, address);

    if (!class || !epochs_is_fresh(cache->epochs, &class->freshness, LIFETIME_CLASS))
        class = reread(cache, address, class);
    if (!class)
        return NULL;
    epochs_use(cache->epochs, &class->freshness, LIFETIME_CLASS);
    return epochs_prove_sample(cache->epochs) ? class : NULL;
}

void class_cache_free(struct class_cache *cache)
{
    map_clear(&cache->by_address, free);
}
