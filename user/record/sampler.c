#include "record/sampler.h"

#include "record/states.h"

static struct walk_result add_frames(struct sampler *sampler, const struct walked_sample *walked)
{
    const struct sample *sample = walked->sample;

    sampler->frames.count = 0;
    /* All but the first are return addresses. */
    for (uint32_t i = 0; i < sample->kernel_frame_count; i++)
        vector_push(&sampler->frames, kallsyms_frame(sampler->kallsyms, sample->kernel_frames[i] - (i > 0)));
    if (sample->flags & SAMPLE_EXITING)
        vector_push(&sampler->frames, names_plain_frame(&sampler->profile->names, FRAME_MARKER, "[exiting]"));
    if (sample->flags & SAMPLE_WITHOUT_STACK)
        return (struct walk_result){WALK_WHOLE, false};
    return target_walk(walked->target, walked->snapshot, &sampler->frames);
}

static void walk(struct sampler *sampler, struct walked_sample *walked, struct thread_state state)
{
    struct target *target = walked->target;

    walked->result = add_frames(sampler, walked);
    walked->frames = &sampler->frames;
    state.reason = (uint8_t)states_find_reason(target_jvm(target), state, walked->snapshot, walked->frames);
    walked->labels.values[LABEL_PROCESS] = target_label(target);
    walked->labels.values[LABEL_THREAD] = target_name_thread(target, walked->sample);
    walked->labels.values[LABEL_STATE] = thread_state_to_id(state);
    if (sampler->observe)
        sampler->observe(sampler->observer_context, walked);
}

void sampler_take(struct sampler *sampler, struct target *target, const struct captured_sample *captured)
{
    struct snapshot snapshot;
    struct walked_sample walked = {.profile = sampler->profile,
                                   .target = target,
                                   .sample = captured->sample,
                                   .snapshot = &snapshot,
                                   .has_lock_owner = captured->has_lock_owner,
                                   .lock_owner = captured->lock_owner,
                                   .scratch = &sampler->scratch};

    snapshot_from_sample(&snapshot, captured->sample, captured->pieces, target_config(target),
                         &sampler->chunks);
    snapshot.time = captured->copied_at;
    struct thread_state state = states_read(target_jvm(target), captured->sample, &snapshot);
    uint32_t wanted = sampler->events->context.selection.is_dropped[state.jvm]
                          ? 0
                          : event_set_ask(sampler->events, &walked);

    if (wanted)
        walk(sampler, &walked, state);
    event_set_take_sample(sampler->events, &walked, wanted);
}

void sampler_free(struct sampler *sampler)
{
    vector_free(&sampler->frames);
    vector_free(&sampler->scratch);
    vector_free(&sampler->chunks);
}
