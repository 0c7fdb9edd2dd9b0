#include "hotspot/code_sources.h"

#include "base/text.h"

enum { MAX_PACKAGES = 4096 };

/* Before JDK 25 the field is one that the JVM adds, and only a symbol tells where. */
static uint64_t read_domain(struct objects *objects, uint64_t klass)
{
    const struct vm *vm = objects->heap->vm;
    uint64_t mirror = field_read(vm->memory, klass, vm->layout.class_mirror);
    uint32_t offset =
        (uint32_t)memory_read_integer(vm->memory, vm->layout.mirror_domain_offset, sizeof(offset));

    mirror = vm->layout.has_mirror_handles ? heap_read_wide_reference(objects->heap, mirror) : mirror;
    return offset ? heap_read_field(objects->heap, mirror, offset)
                  : objects_read_reference(objects, mirror, "protectionDomain");
}

static char *read_location(struct objects *objects, uint64_t klass)
{
    uint64_t source = objects_read_reference(objects, read_domain(objects, klass), "codesource");
    return heap_read_string(
        objects->heap,
        objects_read_reference(objects, objects_read_reference(objects, source, "location"), "file"));
}

static bool is_own(const char *location, const char *main_name)
{
    const char *slash = strrchr(location, '/');

    if (!slash)
        return false;
    return strstr(location, "-INF/classes") ||
           (slash[1] ? strcmp(slash + 1, main_name) == 0 : !text_ends_with(location, "!/"));
}

void code_sources_note_class(struct code_sources *sources, uint64_t klass, const char *name,
                             const char *main_name, struct packages *own)
{
    const char *slash = strrchr(name, '/');
    uint32_t seen = pool_last_id(&sources->seen_packages);

    /* With its slash, so that the unnamed package has an id too */
    if (seen == MAX_PACKAGES ||
        pool_intern(&sources->seen_packages, slash ? name : "/", slash ? (size_t)(slash - name) + 1 : 1) <=
            seen ||
        class_is_of_known_library(name) || packages_hold(own, name))
        return;
    char *location = read_location(&sources->objects, klass);
    if (location && is_own(location, main_name))
        packages_add_makers(own, name);
    free(location);
}

void code_sources_free(struct code_sources *sources)
{
    objects_free(&sources->objects);
    pool_free(&sources->seen_packages);
}
