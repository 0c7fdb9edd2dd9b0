#include "hotspot/blob.h"

enum { MAX_BLOB_SIZE = 64 << 20, MAX_FRAME_WORDS = 1 << 20, MAX_NAME = 96, FIRST_OPTIMIZING_LEVEL = 4 };

#define ADAPTERS "I2C/C2I adapters"
#define DEOPTIMIZATION "DeoptimizationBlob"
#define UNCOMMON_TRAP "UncommonTrapBlob"

/* A blob from an AOT cache has another name than the same blob otherwise has. An adapter's lists its
 * arguments. */
static const char *usual_name(const struct layout *layout, struct cursor *header, const char *name)
{
    uint8_t kind = (uint8_t)field_get(header, layout->blob_kind);

    if (!kind)
        return name;
    return kind == layout->adapter_kind          ? ADAPTERS
           : kind == layout->deoptimization_kind ? DEOPTIMIZATION
           : kind == layout->uncommon_trap_kind  ? UNCOMMON_TRAP
                                                 : name;
}

static enum blob_kind kind_by_name(const char *name)
{
    static const struct {
        const char *part;
        enum blob_kind kind;
    } kinds[] = {
        {"native nmethod", BLOB_NATIVE_WRAPPER},
        {"nmethod", BLOB_NMETHOD},
        {"Interpreter", BLOB_INTERPRETER},
        {ADAPTERS, BLOB_ADAPTERS},
        {"vtable chunks", BLOB_DISPATCH},
        {"StubRoutines (continuation", BLOB_CONTINUATION_STUBS},
        {"continuation_blob", BLOB_CONTINUATION_STUBS}, /* from an AOT cache */
        {DEOPTIMIZATION, BLOB_DEOPTIMIZATION},
        {UNCOMMON_TRAP, BLOB_DEOPTIMIZATION},
        {"upcall_stub", BLOB_UPCALL},
        {"nep_invoker_blob", BLOB_DOWNCALL},
    };

    for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
        /* The first names must match in full, since a stub may be called nmethod_entry_barrier. */
        size_t length = strlen(kinds[i].part) + (kinds[i].kind <= BLOB_INTERPRETER);
        if (strncmp(name, kinds[i].part, length) == 0)
            return kinds[i].kind;
    }
    return BLOB_STUB;
}

/* Copies as many bytes as an nmethod's header has, or only a CodeBlob's if the mapping ends before that.
 * Fails for a free heap block: new blobs are cut from the end of one, so its old header stays intact. */
static struct cursor copy_header(const struct vm *vm, uint64_t address)
{
    const struct layout *layout = &vm->layout;
    uint8_t *bytes = alloc_resize(NULL, layout->nmethod_size + layout->blob_size, 1), is_used = 0;
    struct span spans[] = {{address, bytes, layout->nmethod_size, false},
                           {address - layout->block_size + layout->block_used.offset, &is_used, 1, false}};

    if (!vm->memory->read(vm->memory, spans, ARRAY_LENGTH(spans))) {
        spans[0].size = layout->blob_size;
        vm->memory->read(vm->memory, spans, ARRAY_LENGTH(spans));
    }
    return (struct cursor){.bytes = bytes, .size = is_used ? spans[0].size : 0, .overran = !is_used};
}

static struct blob_identity identify(const struct layout *layout, struct cursor *header, bool is_method)
{
    return (struct blob_identity){
        .name = field_get(header, layout->blob_name),
        .size = field_get(header, layout->blob_length),
        .method = is_method ? field_get(header, layout->nmethod_method) : 0,
        .compile_id = is_method ? field_get(header, layout->nmethod_compile_id) : 0,
    };
}

static bool read_method_parts(const struct vm *vm, struct cursor *header, struct blob *blob)
{
    const struct layout *layout = &vm->layout;
    uint64_t level = field_get(header, layout->nmethod_level);

    blob->frame_kind = level && level < FIRST_OPTIMIZING_LEVEL ? FRAME_C1 : FRAME_COMPILED;
    blob->frame_complete = blob->code_start + (uint64_t)field_get_signed(header, layout->blob_frame_complete);
    blob->stubs = blob->handlers = blob->code_end;
    if (blob->kind == BLOB_NATIVE_WRAPPER)
        return true;

    blob->stubs = part_get(header, blob->start, &layout->stubs);
    blob->constants = part_get(header, blob->start, &layout->constants);
    blob->null_checks = part_get(header, blob->start, &layout->null_checks_start);
    blob->null_checks_size = part_get(header, blob->start, &layout->null_checks_end) - blob->null_checks;
    blob->original_pc_offset = (int32_t)field_get_signed(header, layout->nmethod_original_pc);
    blob->deopt_handlers[0] = part_get(header, blob->start, &layout->deopt_handler);
    blob->deopt_handlers[1] = part_get(header, blob->start, &layout->deopt_handler_for_handles);
    uint64_t handlers[] = {part_get(header, blob->start, &layout->exception_handler),
                           blob->deopt_handlers[0]};
    for (size_t i = 0; i < ARRAY_LENGTH(handlers); i++)
        if (handlers[i] >= blob->stubs && handlers[i] < blob->handlers)
            blob->handlers = handlers[i];
    if (!scopes_read(&blob->scopes, vm, header, blob->start))
        return false;
    blob->is_precise = blob->scopes.record_count > blob->scopes.oop_map_count;
    return true;
}

static bool has_plausible_bounds(const struct blob *blob)
{
    return blob->identity.size <= MAX_BLOB_SIZE && blob->start < blob->code_start &&
           blob->code_start < blob->code_end && blob->code_end <= blob->end;
}

static bool read_parts(const struct vm *vm, struct cursor *header, uint64_t nmethod_name, struct blob *blob)
{
    const struct layout *layout = &vm->layout;
    int64_t frame_words = field_get_signed(header, layout->blob_frame_size);
    uint64_t name_address = field_get(header, layout->blob_name);
    char name[MAX_NAME] = "nmethod";

    if (header->overran || !name_address ||
        (name_address != nmethod_name && !memory_read_text(vm->memory, name_address, name, sizeof(name))))
        return false;
    const char *usual = usual_name(layout, header, name);
    blob->kind = kind_by_name(usual);
    blob->name = pool_intern_text(&vm->names->strings, usual);
    /* Panama's stubs are freed by a cleaner. */
    blob->lifetime =
        blob->kind == BLOB_UPCALL || blob->kind == BLOB_DOWNCALL ? LIFETIME_UNCOUNTED : LIFETIME_CODE;
    blob->identity = identify(layout, header, blob_is_method(blob));
    blob->end = blob->start + blob->identity.size;
    blob->code_start = part_get(header, blob->start, &layout->code_start);
    blob->code_end = part_get(header, blob->start, &layout->code_end);
    blob->frame_size = frame_words > 0 && frame_words < MAX_FRAME_WORDS ? (uint32_t)frame_words * 8 : 0;

    return has_plausible_bounds(blob) && (!blob_is_method(blob) || read_method_parts(vm, header, blob)) &&
           !header->overran;
}

struct blob *blob_read(const struct vm *vm, uint64_t address, uint64_t nmethod_name)
{
    struct cursor header = copy_header(vm, address);
    struct blob *blob = alloc_zeroed(1, sizeof(*blob));

    blob->start = address;
    bool is_read = read_parts(vm, &header, nmethod_name, blob);
    vm_release(&header);
    if (is_read)
        return blob;
    blob_free(blob);
    return NULL;
}

bool blob_is_unchanged(const struct vm *vm, const struct blob *blob)
{
    struct cursor header = copy_header(vm, blob->start);
    struct blob_identity identity = identify(&vm->layout, &header, blob_is_method(blob));

    vm_release(&header);
    /* The JVM clears the method of an nmethod whose class has died. The code is still the same. */
    identity.method = identity.method ? identity.method : blob->identity.method;
    return memcmp(&identity, &blob->identity, sizeof(identity)) == 0;
}

const uint8_t *blob_code(const struct vm *vm, struct blob *blob)
{
    if (!blob->code) {
        struct cursor code = vm_copy(vm, blob->code_start, blob->code_end - blob->code_start);
        if (code.overran)
            vm_release(&code);
        else
            blob->code = (uint8_t *)code.bytes;
    }
    return blob->code;
}

void blob_free(struct blob *blob)
{
    scopes_free(&blob->scopes);
    free(blob->safepoints.records);
    free(blob->flow_graph);
    free(blob->code);
    free(blob);
}
