/* Virtual threads. After a yield only the youngest frames are thawed onto the carrier's stack. The last of
 * them returns to a barrier, and the rest are in stack chunks, which the sample has copies of. */
#include "unwind/walk.h"

static function_id function_of(const struct walk *walk, size_t index)
{
    return names_get_frame(walk->names, walk->frames->items[index])->function;
}

static bool is_method(const struct walk *walk, size_t index, function_id method)
{
    return names_are_one_method(walk->names, function_of(walk, index), method);
}

/* Links between frozen frames are distances in words. Returns the next frame's sp, or 0. */
static uint64_t step_frozen_interpreted(struct walk *walk, struct frame_memory *chunk, uint64_t sp)
{
    uint64_t fp = sp - 16 + 8 * walk_register(walk, walk->arch->fp), locals;

    if (walk_step_interpreted(walk, chunk, fp, true) != WALK_WHOLE ||
        !frame_memory_read(chunk, fp + 8 * (uint64_t)(int64_t)walk->jvm->slots.locals, &locals))
        return 0;
    uint64_t end = chunk->stack.start + chunk->stack.size;
    return fp + 8 * (locals + 1) >= end ? end : fp + 16;
}

static bool walk_chunk(struct walk *walk, const struct region *region)
{
    struct frame_memory chunk = {.stack = *region};
    uint64_t sp = region->start + 16, end = region->start + region->size;

    walk->floor = sp;
    if (!sender_at(walk->arch, &chunk, sp, &walk->registers))
        return false;
    while (sp < end - 16) {
        const struct site *site = sites_find(walk->sites, walk_pc(walk), false, 0);
        uint64_t previous_sp = sp;
        if (site && site->kind == SITE_DEOPT_HANDLER)
            site = walk_original_site(walk, &chunk, site);
        if (!site || !site->is_java_return)
            return false;

        if (site->kind == SITE_INTERPRETED) {
            sp = step_frozen_interpreted(walk, &chunk, sp);
        } else if (site->kind == SITE_FIXED_FRAME) {
            walk_add_frames(walk, site->frames, site->frame_count);
            walk->floor = sp = walk_sp(walk) + site->frame_size;
            sender_at(walk->arch, &chunk, sp, &walk->registers);
        }
        if (sp <= previous_sp)
            return false;
    }
    return true;
}

/* A freeze copies the frames into a chunk and only then pops them. If the chunks begin where doYield was
 * called, they already hold everything that the stack has under it. */
static void drop_frames_that_are_also_frozen(struct walk *walk, size_t first_frozen)
{
    frame_list *frames = walk->frames;

    for (size_t i = 1; i < first_frozen && first_frozen < frames->count; i++) {
        if (is_method(walk, i - 1, walk->jvm->continuations.yield_function) &&
            function_of(walk, i) == function_of(walk, first_frozen)) {
            memmove(frames->items + i, frames->items + first_frozen,
                    (frames->count - first_frozen) * sizeof(frame_id));
            frames->count -= first_frozen - i;
            if (walk->proved_frames > i)
                walk->proved_frames =
                    walk->proved_frames > first_frozen ? walk->proved_frames - (first_frozen - i) : i;
            return;
        }
    }
}

enum outcome walk_step_frozen_frames(struct walk *walk)
{
    const struct snapshot *snapshot = walk->snapshot;
    size_t first_frozen = walk->frames->count;
    uint64_t floor = walk->floor;
    /* Only the innermost continuation's chunks are copied. */
    bool is_whole = !walk->has_used_chunks && snapshot->chunk_count;

    for (size_t i = 0; is_whole && i < snapshot->chunk_count; i++)
        is_whole = walk_chunk(walk, &snapshot->chunks[i]);
    /* A chain that was cut, or read while the collector moved it, does not end where every continuation
     * begins. */
    if (!is_whole || walk->frames->count == first_frozen ||
        !is_method(walk, walk->frames->count - 1, walk->jvm->continuations.enter_function)) {
        walk->frames->count = first_frozen;
        return WALK_FROZEN_FRAMES;
    }
    drop_frames_that_are_also_frozen(walk, first_frozen);
    walk->floor = floor;
    return walk_step_continuation_entry(walk);
}

enum outcome walk_step_continuation_entry(struct walk *walk)
{
    struct continuations *continuations = &walk->jvm->continuations;
    const struct blob *code = continuations_find_entry_code(continuations, &walk->jvm->code);
    uint64_t entry = walk->continuation_entry;

    if (!code || entry < walk->floor ||
        !frame_memory_read(&walk->memory, entry + ENTRY_PARENT_OFFSET, &walk->continuation_entry) ||
        !sender_at(walk->arch, &walk->memory, entry + code->frame_size, &walk->registers))
        return WALK_FROZEN_FRAMES;

    frame_id id = names_frame(walk->names, continuations->enter_special_function, FRAME_COMPILED, 0);
    walk_add_frames(walk, &id, 1);
    walk->has_used_chunks = true;
    walk->callee = CALLEE_JAVA;
    walk->floor = walk_sp(walk);
    return WALK_WHOLE;
}

/* Only Continuation.enter returns here. Where the JVM has named the caller, it has skipped the frozen
 * frames. */
enum outcome walk_return_to_continuation_entry(struct walk *walk)
{
    size_t count = walk->frames->count;
    bool is_from_enter =
        !count || !frame_kind_is_java(names_get_frame(walk->names, walk->frames->items[count - 1])->kind) ||
        is_method(walk, count - 1, walk->jvm->continuations.enter_function);

    /* In the first samples the thread is not captured. A frame that was never frozen sits right on the
     * entry. */
    if (!walk->snapshot->thread.size && is_from_enter)
        walk->continuation_entry = walk_sp(walk);
    return is_from_enter || !walk->snapshot->chunk_count ? walk_step_continuation_entry(walk)
                                                         : walk_step_frozen_frames(walk);
}
