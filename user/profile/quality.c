#include "profile/quality.h"

#include <stdio.h>
#include <string.h>

static void add_reason(struct sample_counts *counts, const char *reason, uint64_t samples)
{
    size_t index = 0;

    while (index < counts->reason_count &&
           strncmp(counts->broken[index].reason, reason, BROKEN_REASON_SIZE - 1) != 0)
        index++;
    if (index == MAX_BROKEN_REASONS)
        return;
    counts->reason_count += index == counts->reason_count;

    struct broken_count count = {.samples = counts->broken[index].samples + samples};
    snprintf(count.reason, sizeof(count.reason), "%s", reason);
    for (; index && counts->broken[index - 1].samples < count.samples; index--)
        counts->broken[index] = counts->broken[index - 1];
    counts->broken[index] = count;
}

void counts_add_samples(struct sample_counts *counts, uint64_t samples, const char *broken_reason)
{
    counts->samples += samples;
    if (!broken_reason)
        counts->whole += samples;
    else if (samples)
        add_reason(counts, broken_reason, samples);
}

void counts_add(struct sample_counts *sum, const struct sample_counts *part)
{
    sum->samples += part->samples;
    sum->whole += part->whole;
    sum->inferred_leaves += part->inferred_leaves;
    sum->approximate += part->approximate;
    sum->is_incomplete |= part->is_incomplete;
    for (size_t i = 0; i < part->reason_count; i++)
        add_reason(sum, part->broken[i].reason, part->broken[i].samples);
}

struct sample_counts quality_total(const struct quality *quality)
{
    struct sample_counts total = {0};

    for (size_t event = 0; event < MAX_EVENTS; event++)
        counts_add(&total, &quality->events[event]);
    return total;
}
