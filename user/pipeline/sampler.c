#include "pipeline/sampler.h"

#include "pipeline/allocations.h"
#include "pipeline/budget.h"
#include "pipeline/class_stacks.h"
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
    return sample->flags & SAMPLE_WITHOUT_STACK ? (struct walk_result){WALK_WHOLE, false}
                                                : budget_walk(subject, snapshot, &sampler->frames);
}

/* The walk must have been made. */
static frame_id find_class(struct sampler *sampler, struct subject *subject, const struct sample *sample,
                           enum wait_reason reason)
{
    bool is_hook = sample->cause == CAUSE_ALLOCATION || sample->cause == CAUSE_EXCEPTION;

    if (!subject->jvm || sample->flags & SAMPLE_WITHOUT_STACK ||
        (!is_hook && (!sample->wait.address || (reason != WAIT_MONITOR && reason != WAIT_PARK))))
        return 0;
    uint64_t klass = sample->flags & SAMPLE_IN_NEW_OBJECT
                         ? allocations_find_class(sampler->capture, subject, sample)
                     : is_hook ? sample->klass
                               : sample->wait.klass;
    const struct java_class *class = class_cache_find(&subject->jvm->classes, klass);
    if (sample->cause == CAUSE_EXCEPTION)
        class_stacks_keep_recorded(subject->jvm, &sampler->frames, class);
    if (is_hook || reason == WAIT_MONITOR)
        return class ? class->frame
                     : names_plain_frame(&subject->profile->names, FRAME_CLASS, "[unknown class]");
    if (class && !class->is_lock && class->is_permanent)
        subject_note_idle_class(subject, sample->wait.klass);
    return class && class->is_lock ? class->frame : 0;
}

/* Without watchpoints every allocation is marked, so that the profile stays in one piece. Returns whether
 * this one is. */
static bool mark_approximate(struct sampler *sampler, const struct subject *subject,
                             const struct sample *sample)
{
    bool has_watchpoints = capture_has_watchpoints(sampler->capture);

    if (sample->cause != CAUSE_ALLOCATION || (has_watchpoints && !(sample->flags & SAMPLE_APPROXIMATE)))
        return false;
    vector_push(&sampler->frames,
                names_plain_frame(&subject->profile->names, FRAME_MARKER,
                                  has_watchpoints ? "[approximate]" : "[approximate: no watchpoints]"));
    return true;
}

static stack_id intern_frames(const struct sampler *sampler, const struct subject *subject)
{
    return stacks_intern(&subject->profile->stacks, sampler->frames.items, sampler->frames.count);
}

void sampler_observe(struct sampler *sampler, struct subject *subject, const struct sample *sample,
                     const struct assembly *pieces, uint64_t copied_at, struct sighting *sighting)
{
    bool is_switch = sample->cause == CAUSE_SLEEP || sample->cause == CAUSE_PREEMPTION;
    struct snapshot snapshot;

    snapshot_from_sample(&snapshot, sample, pieces, subject->jvm, &sampler->chunks);
    snapshot.time = copied_at;
    struct thread_state state = states_read(subject, sample, &snapshot);
    *sighting = (struct sighting){
        .is_selected = !sampler->selection.is_dropped[state.jvm] &&
                       (!is_switch || sampler->wants_every_switch || sample->wait.address),
        .must_stop_for_safepoints =
            sample->flags & SAMPLE_IN_SYNCHRONIZATION && states_must_stop_for_safepoints(subject, &snapshot),
    };
    if (!sighting->is_selected)
        return;

    struct walk_result result = add_frames(sampler, subject, sample, &snapshot);
    state.reason = (uint8_t)states_find_reason(subject, state, &snapshot, &sampler->frames);
    sighting->whole = sighting->with_class = (struct observation){
        .key = {.thread = subject->options.names_threads ? thread_names_find(subject, sample) : 0,
                .process = subject->label,
                .state = state},
        .broken_reason = result.outcome == WALK_WHOLE ? NULL : outcome_name(result.outcome),
    };
    if (sampler->observe)
        sampler->observe(
            sampler->observer_context,
            &(struct walked_sample){subject, sample, &snapshot, &sampler->frames, result.outcome, state});

    if (is_switch ? sampler->wants_every_switch
                  : !subject->jvm || sample->cause == CAUSE_TIMER || sample->cause >= CAUSE_OTHER) {
        sighting->whole.key.stack = intern_frames(sampler, subject);
        sighting->whole.has_coarse_leaf = result.has_coarse_leaf;
    }
    if ((sighting->class = find_class(sampler, subject, sample, state.reason))) {
        class_stacks_end_in(&subject->profile->names, &sampler->frames, sighting->class);
        sighting->with_class.is_approximate = mark_approximate(sampler, subject, sample);
        sighting->with_class.key.stack = intern_frames(sampler, subject);
        sighting->with_class.key.state.kernel = is_switch ? KERNEL_SLEEPING : KERNEL_RUNNING;
    }
}

void sampler_free(struct sampler *sampler)
{
    kallsyms_close(sampler->kallsyms);
    vector_free(&sampler->frames);
    vector_free(&sampler->chunks);
}
