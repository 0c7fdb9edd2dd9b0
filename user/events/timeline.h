/* The events that measure time have two sources: the timer's samples for time on the CPU, and the scheduler's
 * for absences from it. A timeline turns both into entries of a profile.
 *
 * Each timer sample stands for one interval on the CPU. An absence is credited when it ends, so a thread that
 * does not run costs nothing meanwhile. BPF counts how long each thread was absent unsampled, and the sampled
 * absences say which stacks that time goes to. Only under a limit on threads per tick is anything done on
 * each tick. */
#pragma once

#include "base/map.h"
#include "bpf/sample.h"
#include "events/accounting.h"
#include "events/selection.h"
#include "events/selector.h"

enum timeline_scope { TIME_ON_CPU, TIME_OFF_CPU, ALL_TIME };

/* The threads that share one limit on samples per tick. */
struct tick_limit {
    struct selector selector;
    VECTOR(struct timeline_thread *) absent;
    VECTOR(struct timer_sample) running; /* since the last tick */
};

struct timeline {
    enum timeline_scope scope;
    struct selection selection;
    uint64_t interval;
    uint32_t event;
    struct accounting *accounting;
    /* Optional. It gets the time in the accounting's place. */
    void (*divert)(void *context, const struct observation *observation, struct period period);
    void *divert_context;

    bool has_limits;
    uint64_t next_tick;           /* of the limits; 0 until the recording has started */
    struct map threads;           /* those that have left the CPU, until they end */
    struct timeline_thread *pool; /* of the threads that have few sampled absences */
    struct tick_limit limits[JVM_STATE_COUNT];
};

/* The members before has_limits must be set, and the rest zero. */
void timeline_init(struct timeline *timeline);
/* `observation` is NULL for a sample that does not count. */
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
