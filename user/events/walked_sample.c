#include "events/walked_sample.h"

static struct observation observe(const struct walked_sample *walked, stack_id stack)
{
    enum outcome outcome = walked->result.outcome;

    return (struct observation){.stack = stack,
                                .labels = walked->labels,
                                .broken_reason = outcome == WALK_WHOLE ? NULL : outcome_name(outcome)};
}

struct observation walked_sample_observe(struct walked_sample *walked)
{
    if (!walked->stack)
        walked->stack = stacks_intern(&walked->profile->stacks, walked->frames->items, walked->frames->count);
    struct observation observation = observe(walked, walked->stack);

    observation.has_coarse_leaf = walked->result.has_coarse_leaf;
    return observation;
}

struct observation walked_sample_observe_frames(const struct walked_sample *walked, const frame_list *frames)
{
    return observe(walked, stacks_intern(&walked->profile->stacks, frames->items, frames->count));
}

const struct java_class *walked_sample_find_class(const struct walked_sample *walked, uint64_t klass)
{
    struct jvm *jvm = target_jvm(walked->target);
    return jvm ? class_cache_find(&jvm->classes, klass) : NULL;
}

frame_id walked_sample_class_frame(const struct walked_sample *walked, const struct java_class *class)
{
    return class ? class->frame : names_plain_frame(&walked->profile->names, FRAME_CLASS, "[unknown class]");
}

void frames_end_in_class(const struct names *names, frame_list *frames, frame_id class)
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

frame_list *walked_sample_end_in_class(struct walked_sample *walked, const frame_list *frames, frame_id class)
{
    if (frames != walked->scratch) {
        walked->scratch->count = 0;
        vector_for_each (frame, frames)
            vector_push(walked->scratch, *frame);
    }
    frames_end_in_class(&walked->profile->names, walked->scratch, class);
    return walked->scratch;
}
