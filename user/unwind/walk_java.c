#include "unwind/walk.h"

enum outcome walk_step_interpreted(struct walk *walk, struct frame_memory *memory, uint64_t fp,
                                   bool is_frozen)
{
    struct interpreted_frame frame;

    if (!sender_read_interpreted(walk->arch, &walk->jvm->slots, memory, fp, walk->floor, is_frozen, &frame))
        return WALK_BAD_INTERPRETED_FRAME;
    frame_id id = methods_find_interpreted(&walk->jvm->methods, frame.method, frame.pool_cache, frame.bcp,
                                           walk_register(walk, walk->arch->bcp));
    if (!id)
        return WALK_BAD_INTERPRETED_FRAME;

    walk_add_frames(walk, &id, 1);
    sender_set(walk->arch, &walk->registers, frame.sender_pc, frame.sender_sp, frame.sender_fp);
    walk->callee = CALLEE_JAVA;
    walk->floor = fp + 8;
    return WALK_WHOLE;
}

static bool add_interpreted_frame(struct walk *walk, uint64_t method_address, int32_t bci)
{
    const struct method *method = methods_find(&walk->jvm->methods, method_address);

    if (!method)
        return false;
    frame_id id = names_frame(walk->names, method->function, FRAME_INTERPRETED, method_line(method, bci));
    walk_add_frames(walk, &id, 1);
    return true;
}

enum outcome walk_step_interpreter_entry(struct walk *walk, const struct site *site)
{
    uint64_t method;

    if (!expression_evaluate(&site->details->value, &walk->registers, &walk->memory, &method) ||
        !add_interpreted_frame(walk, method, 0))
        return WALK_BAD_INTERPRETED_FRAME;
    rule_apply(site->details->rules[0], &walk->registers, &walk->memory, &walk->registers);
    sender_set(walk->arch, &walk->registers, walk_register(walk, REGISTER_PC),
               walk_register(walk, walk->arch->sp), walk_register(walk, walk->arch->fp));
    walk->callee = CALLEE_JAVA;
    return WALK_WHOLE;
}

/* A deoptimization replaces one compiled frame with empty interpreted ones, and then fills them in from the
 * vframeArray. Their links are there from the start; their methods are only in the array. */
enum outcome walk_step_over_rebuilt_frames(struct walk *walk)
{
    const struct layout *layout = &walk->jvm->vm.layout;
    const struct region *region = &walk->snapshot->vframe_array;
    struct cursor array = {.bytes = region->bytes, .size = region->size};
    uint64_t count = field_get(&array, layout->vframe_count);
    uint64_t element = layout->vframe_array_size - layout->vframe_size; /* the array ends in its first */

    for (uint64_t i = 0; i < count; i++, element += layout->vframe_size) {
        uint64_t method = cursor_take_at(&array, element + layout->vframe_method.offset, 8);
        int32_t bci = (int32_t)cursor_take_at(&array, element + layout->vframe_bci.offset, 4);
        uint64_t fp = walk_register(walk, walk->arch->fp), sender_sp;
        if (fp < walk->floor || !add_interpreted_frame(walk, method, bci) ||
            !frame_memory_read(&walk->memory, fp + 8 * (uint64_t)(int64_t)walk->jvm->slots.sender_sp,
                               &sender_sp) ||
            !sender_at(walk->arch, &walk->memory, fp + 16, &walk->registers))
            return WALK_DEOPTIMIZING;
        walk->registers.value[walk->arch->sp] = sender_sp;
        walk->floor = fp + 8;
    }
    walk->callee = CALLEE_JAVA;
    return count ? WALK_WHOLE : WALK_DEOPTIMIZING;
}

const struct site *walk_original_site(struct walk *walk, struct frame_memory *memory, const struct site *site)
{
    uint64_t pc;

    if (!frame_memory_read(memory, walk_sp(walk) + (uint64_t)(int64_t)site->blob->original_pc_offset, &pc) ||
        !blob_holds(site->blob, pc))
        return NULL;
    const struct site *original = sites_find(walk->sites, pc, false, 0);
    return original && original->kind == SITE_FIXED_FRAME ? original : NULL;
}
