#include "pipeline/class_stacks.h"

void class_stacks_end_in(const struct names *names, frame_list *frames, frame_id class)
{
    size_t top = 0;

    while (top < frames->count && !frame_kind_is_java(names_get_frame(names, frames->items[top])->kind))
        top++;
    /* Without a Java frame, the native ones are all that tells what happened. */
    top = top == frames->count ? 0 : top;
    vector_reserve(frames, frames->count + 1);
    memmove(frames->items + 1, frames->items + top, (frames->count - top) * sizeof(frame_id));
    frames->items[0] = class;
    frames->count += 1 - top;
}

static bool is_own_method(const struct function *method, string_id name, const struct java_class *class)
{
    for (size_t i = 0; class && method->name == name && i < class->lineage_count; i++)
        if (method->owner == class->lineage[i])
            return true;
    return false;
}

void class_stacks_keep_recorded(const struct jvm *jvm, frame_list *frames, const struct java_class *class)
{
    struct names *names = jvm->vm.names;
    /* Each is skipped for as long as it repeats, and never again. */
    const string_id skipped[] = {pool_intern_text(&names->strings, "fillInStackTrace"),
                                 pool_intern_text(&names->strings, "<init>")};
    size_t stage = 0, kept = 0;
    bool is_in_carrier = false;

    vector_for_each (id, frames) {
        const struct frame *frame = names_get_frame(names, *id);
        const struct function *function = names_get_function(names, frame->function);
        if (!frame_kind_is_java(frame->kind)) {
            /* The last frame of a broken walk says why. */
            if (frame->kind == FRAME_MARKER && id == frames->items + frames->count - 1)
                frames->items[kept++] = *id;
            continue;
        }
        while (stage < ARRAY_LENGTH(skipped) && !is_own_method(function, skipped[stage], class))
            stage++;
        is_in_carrier |=
            names_are_one_method(names, frame->function, jvm->continuations.enter_special_function) ||
            names_are_one_method(names, frame->function, jvm->continuations.enter_function);
        if (stage == ARRAY_LENGTH(skipped) && !is_in_carrier && !(function->flags & FUNCTION_HIDDEN))
            frames->items[kept++] = *id;
    }
    frames->count = kept;
}
