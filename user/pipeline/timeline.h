/* Turns timer samples and absences from the CPU into entries of a profile.
 *
 * Each timer sample stands for one interval on the CPU. An absence is credited when it ends, so a thread that
 * does not run costs nothing meanwhile. BPF counts how long each thread was absent unsampled, and the sampled
 * absences say which stacks that time goes to. Only under a limit on threads per tick is anything done on
 * each tick.
 */
#pragma once

#include "base/map.h"
#include "bpf/sample.h"
#include "profile/merge.h"
#include "select/selection.h"
#include "select/selector.h"

/* A walked sample. */
struct observation {
    struct profile_key key;
    const char *broken_reason;
    bool has_coarse_leaf;
    bool is_approximate;
};

/* The period is on the samples' clock. */
typedef void observation_sink(void *context, uint32_t event, const struct observation *observation,
                              struct profile_value value, struct period period);

enum timeline_scope { TIME_ON_CPU, TIME_OFF_CPU, ALL_TIME };

/* The threads that share one limit on samples per tick. */
struct limit {
    struct selector selector;
    VECTOR(struct followed *) absent;
    VECTOR(struct timer_sample) running; /* since the last tick */
};

struct timeline {
    enum timeline_scope scope;
    struct selection selection;
    uint64_t interval;
    uint32_t event;
    observation_sink *add;
    void *context;
    /* In a storm only some absences are sampled, with weights. Every one that is this long is found all the
     * same, by a survey, and stands only for itself. */
    uint64_t long_absence;

    uint64_t started_at, ended_at; /* UINT64_MAX until then */
    uint64_t next_tick;
    struct map threads;    /* those that have left the CPU, until they end */
    struct followed *pool; /* of the threads that have few sampled absences */
    struct limit limits[JVM_STATE_COUNT];
};

/* The members before long_absence must be set. */
void timeline_init(struct timeline *timeline);
void timeline_start(struct timeline *timeline, uint64_t time);
/* Nothing after this time counts. */
void timeline_set_end(struct timeline *timeline, uint64_t time);
/* `observation` is NULL for a thread in a state that is not selected. */
void timeline_take_sample(struct timeline *timeline, const struct sample *sample,
                          const struct observation *observation);
void timeline_take_event(struct timeline *timeline, const struct thread_event *event);
/* Credits the absences that are still going on, up to this time. */
void timeline_settle(struct timeline *timeline, uint64_t time);
/* Carries what it remembers into a new profile. It must have been settled. */
void timeline_carry(struct timeline *timeline, struct merger *merger);
/* Credits the absences that are still going on, and forgets the threads. */
void timeline_forget_process(struct timeline *timeline, uint32_t pid, uint64_t time);
void timeline_free(struct timeline *timeline);
