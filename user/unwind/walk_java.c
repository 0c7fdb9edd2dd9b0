#include "unwind/walk.h"

enum outcome walk_step_interpreted(struct walk *walk, struct frame_memory *memory, uint64_t fp,
                                   bool is_frozen)
{
    struct interpreted_frame frame;

    if (!sender_read_interpreted(walk->arch, &walk->jvm->slots, memory, fp, walk->floor, is_frozen, &frame))
        return WALK_BAD_INTERPRETED_FRAME;
    /* Generated code does not preserve the register, which may then be left over from a recursive call. */
    bool has_bcp = walk->callee == CALLEE_NONE || walk->callee == CALLEE_NATIVE;
    frame_id id = methods_find_interpreted(&walk->jvm->methods, &frame, walk->callee != CALLEE_JAVA,
                                           has_bcp ? walk_register(walk, walk->arch->bcp) : 0);
    if (!id)
        return WALK_BAD_INTERPRETED_FRAME;

    walk_add_frames(walk, &id, 1);
    sender_set(walk->arch, &walk->registers, frame.sender_pc, frame.sender_sp, frame.sender_fp);
    walk->callee = CALLEE_JAVA;
    walk->floor = fp + 8;
    return WALK_WHOLE;
}

enum outcome walk_step_interpreter_entry(struct walk *walk, const struct site *site)
{
    const struct method *method;
    uint64_t address;

    if (!expression_evaluate(&site->details->value, &walk->registers, &walk->memory, &address) ||
        !(method = methods_find(&walk->jvm->methods, address)))
        return WALK_BAD_INTERPRETED_FRAME;
    frame_id id = names_frame(walk->names, method->function, FRAME_INTERPRETED, method_line(method, 0));
    walk_add_frames(walk, &id, 1);
    rule_apply(site->details->rules[0], &walk->registers, &walk->memory, &walk->registers);
    sender_set(walk->arch, &walk->registers, walk_register(walk, REGISTER_PC),
               walk_register(walk, walk->arch->sp), walk_register(walk, walk->arch->fp));
    walk->callee = CALLEE_JAVA;
    return WALK_WHOLE;
}

/* A deoptimization pops one compiled frame, pushes empty interpreted ones and then fills them in. Meanwhile
 * the stack cannot be read, but the vframeArray has the compiled frame's pc and its caller. */
enum outcome walk_step_deoptimized_frame(struct walk *walk)
{
    const struct layout *layout = &walk->jvm->vm.layout;
    const struct region *region = &walk->snapshot->vframe_array;
    struct cursor array = {.bytes = region->bytes, .size = region->size};
    uint64_t pc = cursor_take_at(&array, layout->deoptimized_frame.offset + layout->frame_pc, 8);
    uint64_t caller = layout->deoptimized_caller.offset;
    const struct site *site = sites_find(walk->sites, pc, false, 0);

    if (!site || site->kind != SITE_FIXED_FRAME)
        return WALK_DEOPTIMIZING;
    walk_add_frames(walk, site->frames, site->frame_count);
    sender_set(walk->arch, &walk->registers, cursor_take_at(&array, caller + layout->frame_pc, 8),
               cursor_take_at(&array, caller + layout->frame_sp, 8),
               cursor_take_at(&array, caller + layout->frame_fp, 8));
    walk->callee = CALLEE_JAVA;
    walk->floor = walk_sp(walk);
    walk->anchor.sp = 0;
    walk->has_used_vframe_array = true;
    return WALK_WHOLE;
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
