#include "events/hooked.h"

uint32_t hooked_open(const struct active_event *event, uint32_t samples_per_stride)
{
    programs_settings(event->context->programs)->hook_rates[event->index] =
        (struct hook_rate){(uint32_t)event->spec->interval, samples_per_stride};
    return event->index;
}

const struct bpf_program *hooked_add_jvm_probe(const struct active_event *event, const char *program,
                                               const char *function)
{
    struct probe probe = {.event = event->spec->name,
                          .program = programs_enable(event->context->programs, program),
                          .function = function};

    vector_push(&event->context->probes, probe);
    return probe.program;
}

bool hooked_wants(const struct active_event *event, const struct walked_sample *walked)
{
    const struct sample *sample = walked->sample;

    return sample->cause == CAUSE_HOOK + event->index && sample->weight * sample->amount != 0 &&
           accounting_covers(&event->context->accounting, sample->header.time);
}

bool hooked_has_class(const struct walked_sample *walked)
{
    return target_jvm(walked->target) && !(walked->sample->flags & SAMPLE_WITHOUT_STACK);
}

void hooked_add(const struct active_event *event, const struct sample *sample, struct observation observation)
{
    uint64_t weight = sample->weight * sample->amount;

    accounting_add(&event->context->accounting, event->index, &observation,
                   (struct profile_value){weight / event->spec->interval, weight},
                   (struct period){sample->header.time, 0}, 1);
}
