#include "events/accounting.h"

#include "base/clock.h"

void accounting_init(struct accounting *accounting, struct profile *profile)
{
    *accounting = (struct accounting){.profile = profile, .started_at = UINT64_MAX, .ended_at = UINT64_MAX};
}

void accounting_start(struct accounting *accounting, uint64_t time, uint64_t long_absence)
{
    accounting->started_at = accounting->period_began_at = time;
    accounting->long_absence = long_absence;
    accounting_begin_period(accounting);
}

void accounting_stop(struct accounting *accounting, uint64_t time)
{
    accounting->ended_at = time;
}

void accounting_add(struct accounting *accounting, uint32_t event, const struct observation *observation,
                    struct profile_value value, struct period period, uint64_t samples_taken)
{
    struct profile *profile = accounting->profile;
    struct sample_counts *counts = &profile->facts.quality.events[event];
    struct profile_key key = {observation->stack, profile_intern_labels(profile, &observation->labels),
                              event};

    period.start += accounting->clock_offset;
    period.start = period.start > profile->facts.period.start ? period.start : profile->facts.period.start;
    profile_add(profile, &key, value, period);
    counts_add_samples(counts, samples_taken, observation->broken_reason);
    counts->inferred_leaves += observation->has_coarse_leaf ? samples_taken : 0;
    counts->approximate += observation->is_approximate ? samples_taken : 0;
}

void accounting_note_wait(struct accounting *accounting, uint32_t event,
                          const struct observation *observation, struct period wait)
{
    struct profile_key key = {observation->stack,
                              profile_intern_labels(accounting->profile, &observation->labels), event};

    wait.start += accounting->clock_offset;
    profile_note_wait(accounting->profile, &key, wait);
}

void accounting_extend_period(struct accounting *accounting, uint64_t time)
{
    accounting->profile->facts.period.length = time - accounting->period_began_at;
}

void accounting_end_period(struct accounting *accounting, uint64_t time)
{
    accounting_extend_period(accounting, time);
    accounting->period_began_at = time;
}

void accounting_begin_period(struct accounting *accounting)
{
    accounting->clock_offset = clock_read(CLOCK_REALTIME) - clock_now();
    accounting->profile->facts.period =
        (struct period){accounting->period_began_at + accounting->clock_offset, 0};
}

void observation_carry(struct observation *observation, struct merger *merger)
{
    observation->stack = merger_stack(merger, observation->stack);
    observation->labels = merger_labels(merger, &observation->labels);
}
