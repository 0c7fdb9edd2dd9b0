#include "hotspot/continuations.h"

#include "hotspot/classes.h"

#define CONTINUATION "jdk/internal/vm/Continuation"

static bool is_move_to_sp(const struct arch *arch, const struct effect *effect, unsigned from)
{
    return effect->kind == EFFECT_MOVE && effect->to == arch->sp && effect->from == from;
}

/* The return barrier begins by loading sp from JavaThread::_cont_entry, and nothing else in its blob loads sp
 * from the thread. */
static uint32_t find_entry_field(const struct vm *vm, struct blob *stubs)
{
    const struct arch *arch = vm->arch;
    const uint8_t *code = blob_code(vm, stubs);
    size_t size = code ? stubs->code_end - stubs->code_start : 0;
    struct effect load = {.to = REGISTER_NONE};
    struct instruction instruction;

    for (size_t at = 0; at < size && arch->decode(code + at, size - at, stubs->code_start + at, &instruction);
         at += instruction.length) {
        const struct effect *effect = instruction.effects;
        if (instruction.effect_count != 1)
            continue;
        if (effect->kind == EFFECT_LOAD && effect->from == arch->java_thread)
            load = *effect;
        if (load.to == arch->sp || is_move_to_sp(arch, effect, load.to))
            return (uint32_t)load.offset;
    }
    return 0;
}

static function_id name_method(const struct vm *vm, const char *name, const char *signature, bool is_native)
{
    return names_java_method(vm->names, CONTINUATION, name, signature, "", is_native ? FUNCTION_NATIVE : 0);
}

void continuations_locate(struct continuations *continuations, const struct code_cache *cache)
{
    const struct vm *vm = cache->vm;
    uint64_t continuation = classes_find_well_known(vm, CONTINUATION);
    uint64_t chunk = continuation ? classes_find_well_known(vm, "jdk/internal/vm/StackChunk") : 0;

    if (!chunk)
        return;
    *continuations = (struct continuations){
        .thread_entry = (uint32_t)vm->layout.thread_continuation.offset,
        .tail = classes_find_field(vm, continuation, "tail"),
        .chunk_parent = classes_find_field(vm, chunk, "parent"),
        .chunk_sp = classes_find_field(vm, chunk, "sp"),
        .chunk_bottom = classes_find_field(vm, chunk, "bottom"),
        /* The frames follow the fields. The layout helper is the object's size, with flags in its low
         * bits. */
        .chunk_words = (uint32_t)field_read(vm->memory, chunk, vm->layout.class_layout) & ~7U,
        .enter_special = classes_find_method(vm, continuation, "enterSpecial"),
        .enter_special_function = name_method(vm, "enterSpecial", "(L" CONTINUATION ";ZZ)V", true),
        .enter_function = name_method(vm, "enter", "(L" CONTINUATION ";Z)V", false),
        .yield_function = name_method(vm, "doYield", "()I", true),
    };

    struct blob *stubs =
        continuations->thread_entry ? NULL : code_cache_search_early_blobs(cache, BLOB_CONTINUATION_STUBS);
    if (stubs) {
        continuations->thread_entry = find_entry_field(vm, stubs);
        blob_free(stubs);
    }
}

struct blob *continuations_find_entry_code(struct continuations *continuations, struct code_cache *cache)
{
    const struct vm *vm = cache->vm;

    if (!continuations->enter_special_code) {
        struct blob *blob =
            blob_read(vm, field_read(vm->memory, continuations->enter_special, vm->layout.method_code), 0);
        if (!blob)
            return NULL;
        continuations->enter_special_code = blob->code_start;
        blob_free(blob);
    }
    return code_cache_find(cache, continuations->enter_special_code);
}
