/* Every event ends by adding a value to a stack. That takes the same steps for all of them: the time goes
 * from BPF's clock to the calendar's, the labels are interned, and the samples are counted as whole or
 * broken. The accounting does those, and knows when the recording and its present period began. */
#pragma once

#include "profile/merge.h"

/* What a sample has shown of its thread. It can be kept until the event knows its value. */
struct observation {
    stack_id stack;
    struct label_set labels;
    const char *broken_reason; /* NULL for a whole stack */
    bool has_coarse_leaf;
    bool is_approximate;
};

/* All times are on the samples' clock. */
struct accounting {
    struct profile *profile;
    uint64_t started_at, ended_at; /* of the recording; UINT64_MAX until then */
    uint64_t period_began_at;
    uint64_t clock_offset; /* from that clock to the calendar's */
    /* In a storm only some absences from the CPU are sampled, with weights. Every one that is this long is
     * found all the same, by a scan, and stands only for itself. */
    uint64_t long_absence;
};

void accounting_init(struct accounting *accounting, struct profile *profile);
void accounting_start(struct accounting *accounting, uint64_t time, uint64_t long_absence);
/* Nothing after this time counts. */
void accounting_stop(struct accounting *accounting, uint64_t time);

static inline bool accounting_covers(const struct accounting *accounting, uint64_t time)
{
    return time >= accounting->started_at && time <= accounting->ended_at;
}

/* `samples_taken` is how many the profile's quality is to count. */
void accounting_add(struct accounting *accounting, uint32_t event, const struct observation *observation,
                    struct profile_value value, struct period period, uint64_t samples_taken);

/* Keeps it if it is the longest single wait of its stack and labels. */
void accounting_note_wait(struct accounting *accounting, uint32_t event,
                          const struct observation *observation, struct period wait);

/* Lets the profile's period reach up to this time. */
void accounting_extend_period(struct accounting *accounting, uint64_t time);
void accounting_end_period(struct accounting *accounting, uint64_t time);
/* For the emptied profile. Its period begins where the last one ended. */
void accounting_begin_period(struct accounting *accounting);

/* Translates its ids for the emptied profile. */
void observation_carry(struct observation *observation, struct merger *merger);
