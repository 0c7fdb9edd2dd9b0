#include "native/references.h"

#include "base/sorted.h"

/* A libjvm.so has about 25 MB and a million references. */
enum { MAX_IMAGE_SIZE = 128 << 20, MAX_REFERENCES = 1 << 22 };

struct references {
    const struct library *library;
    uint8_t *image; /* each segment at its address */
    uint64_t size;
    uint64_t end;                 /* with the variables that start as zeros */
    VECTOR(struct reference) all; /* sorted */
};

bool address_list_has(const address_list *list, uint64_t address)
{
    vector_for_each (each, list)
        if (*each == address)
            return true;
    return false;
}

static void add(address_list *found, uint64_t address)
{
    if (address && found->count < REFERENCES_MAX_FOUND && !address_list_has(found, address))
        vector_push(found, address);
}

static void note(void *context, struct reference reference)
{
    struct references *references = context;

    if (reference.to < references->end && references->all.count < MAX_REFERENCES)
        vector_push(&references->all, reference);
}

static bool copy_image(struct references *references)
{
    const segment_list *segments = library_segments(references->library);

    vector_for_each (segment, segments) {
        if (segment->p_vaddr < references->size || segment->p_vaddr > MAX_IMAGE_SIZE ||
            segment->p_filesz > MAX_IMAGE_SIZE - segment->p_vaddr)
            return false;
        references->size = segment->p_vaddr + segment->p_filesz;
        references->end = segment->p_vaddr + segment->p_memsz;
    }
    references->image = alloc_zeroed(references->size + sizeof(uint64_t), 1);
    vector_for_each (segment, segments)
        if (!library_read_file(references->library, segment->p_offset, references->image + segment->p_vaddr,
                               segment->p_filesz))
            return false;
    return true;
}

struct references *references_open(const struct library *library)
{
    struct references *references = alloc_copy(&(struct references){.library = library}, sizeof(*references));

    if (!copy_image(references)) {
        references_close(references);
        return NULL;
    }
    vector_for_each (segment, library_segments(library))
        if (segment->p_flags & PF_X)
            library_arch(library)->visit_references(references->image + segment->p_vaddr, segment->p_filesz,
                                                    segment->p_vaddr, note, references);
    return references;
}

void references_close(struct references *references)
{
    if (!references)
        return;
    free(references->image);
    vector_free(&references->all);
    free(references);
}

static void find_sources(const struct references *references, uint64_t address, bool is_data,
                         address_list *found)
{
    vector_for_each (reference, &references->all)
        if (reference->to == address && (reference->kind == REFERENCE_DATA) == is_data)
            add(found, library_function_around(references->library, reference->from));
}

/* Linkers keep one copy of a string, but it may also be the tail of a few others. */
static void find_copies(const struct references *references, const char *text, address_list *found)
{
    enum { MAX_COPIES = 16 };
    const uint8_t *at = references->image, *end = at + references->size;

    for (int i = 0; i < MAX_COPIES && (at = memmem(at, (size_t)(end - at), text, strlen(text) + 1)); i++)
        add(found, (uint64_t)(at++ - references->image));
}

void references_find_users(const struct references *references, const char *text, address_list *found)
{
    address_list copies = {0};

    find_copies(references, text, &copies);
    vector_for_each (copy, &copies)
        find_sources(references, *copy, true, found);
    vector_free(&copies);
}

void references_find_callers(const struct references *references, uint64_t function, address_list *found)
{
    find_sources(references, function, false, found);
}

/* Each gives what a reference is worth to its caller, or 0. */
typedef uint64_t reference_filter(const struct references *references, const struct reference *reference);

static void find_targets(const struct references *references, uint64_t function, reference_filter *filter,
                         address_list *found)
{
    const struct reference *end = references->all.items + references->all.count;
    const struct reference *at =
        references->all.items +
        sorted_rank(references->all.items, references->all.count, sizeof(*at), function - 1);

    for (int i = 0; i < REFERENCES_MAX_FOUND && at < end &&
                    library_function_around(references->library, at->from) == function;
         i++)
        add(found, filter(references, at++));
}

static uint64_t as_function(const struct references *references, uint64_t address)
{
    return library_function_around(references->library, address) == address ? address : 0;
}

static uint64_t as_callee(const struct references *references, const struct reference *reference)
{
    return reference->kind == REFERENCE_DATA ? 0 : as_function(references, reference->to);
}

static uint64_t as_callback(const struct references *references, const struct reference *reference)
{
    return reference->kind == REFERENCE_DATA ? as_function(references, reference->to) : 0;
}

void references_find_callees(const struct references *references, uint64_t function, address_list *found)
{
    find_targets(references, function, as_callee, found);
}

void references_find_callbacks(const struct references *references, uint64_t function, address_list *found)
{
    find_targets(references, function, as_callback, found);
}

static bool is_variable(const struct references *references, uint64_t address)
{
    vector_for_each (segment, library_segments(references->library))
        if (segment->p_flags & PF_W && address - segment->p_vaddr < segment->p_memsz)
            return true;
    return false;
}

/* What another source file defines may be reached through the global offset table, in whose slots the linker
 * has left the addresses in the file. */
static uint64_t as_variable(const struct references *references, const struct reference *reference)
{
    uint64_t slot = 0;

    if (reference->to < references->size)
        memcpy(&slot, references->image + reference->to, sizeof(slot));
    uint64_t address = is_variable(references, slot) ? slot : reference->to;
    return reference->kind == REFERENCE_DATA && is_variable(references, address) ? address : 0;
}

void references_find_conditions(const struct references *references, const char *text, address_list *found)
{
    enum { REACH = 64 };
    address_list copies = {0};

    find_copies(references, text, &copies);
    for (size_t i = 1; i < references->all.count; i++) {
        const struct reference *use = &references->all.items[i], *before = use - 1;
        if (address_list_has(&copies, use->to) && use->from - before->from <= REACH)
            add(found, as_variable(references, before));
    }
    vector_free(&copies);
}
