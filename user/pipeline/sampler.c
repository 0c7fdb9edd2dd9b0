#include "pipeline/sampler.h"

#include "pipeline/states.h"
#include "pipeline/thread_names.h"

static struct walk_result add_frames(struct sampler *sampler, struct subject *subject,
                                     const struct sample *sample, const struct snapshot *snapshot)
{
    sampler->frames.count = 0;
    /* All but the first are return addresses. */
    for (uint32_t i = 0; i < sample->kernel_frame_count; i++)
        vector_push(&sampler->frames, kallsyms_frame(sampler->kallsyms, sample->kernel_frames[i] - (i > 0)));
    if (sample->flags & SAMPLE_EXITING)
        vector_push(&sampler->frames, names_plain_frame(&subject->profile->names, FRAME_MARKER, "[exiting]"));
    return sample->flags ? (struct walk_result){WALK_WHOLE, false}
                         : walker_walk(&subject->walker, snapshot, &sampler->frames);
}

bool sampler_observe(struct sampler *sampler, struct subject *subject, const struct sample *sample,
                     const struct assembly *pieces, uint64_t copied_at, struct observation *observation)
{
    struct snapshot snapshot;

    snapshot_from_sample(&snapshot, sample, pieces, subject->jvm, &sampler->chunks);
    snapshot.time = copied_at;
    struct thread_state state = states_read(subject, sample, &snapshot);
    if (sampler->selection.is_dropped[state.jvm])
        return false;

    struct walk_result result = add_frames(sampler, subject, sample, &snapshot);
    state.reason = (uint8_t)states_find_reason(subject, state, &snapshot, &sampler->frames);
    *observation = (struct observation){
        .key = {.stack =
                    stacks_intern(&subject->profile->stacks, sampler->frames.items, sampler->frames.count),
                .thread = subject->options.names_threads ? thread_names_find(subject, sample) : 0,
                .state = state},
        .broken_reason = result.outcome == WALK_WHOLE ? NULL : outcome_name(result.outcome),
        .has_coarse_leaf = result.has_coarse_leaf,
    };
    if (sampler->observe)
        sampler->observe(
            sampler->observer_context,
            &(struct walked_sample){subject, sample, &snapshot, &sampler->frames, result.outcome, state});
    return true;
}

void sampler_free(struct sampler *sampler)
{
    kallsyms_close(sampler->kallsyms);
    vector_free(&sampler->frames);
    vector_free(&sampler->chunks);
}
