/* Enters each sighting under the events that it counts for. */
#pragma once

#include "pipeline/lock_owners.h"

struct ledger {
    struct profile *profile;
    uint64_t started_at, ended_at; /* UINT64_MAX until then */
    uint64_t settled_at;
    uint64_t clock_offset; /* from the samples' clock to the calendar's */
    struct timeline timelines[EVENT_OTHER];
    size_t timeline_count;
    bool follows_owners;
    struct lock_owners owners;
    uint32_t event_by_cause[CAUSE_OTHER + OTHER_EVENTS];
};

/* For the events in the profile's facts. */
void ledger_init(struct ledger *ledger, struct profile *profile, const struct selection *selection);
/* `long_absence` is as for a timeline. */
void ledger_start(struct ledger *ledger, uint64_t time, uint64_t long_absence);
/* Nothing after this time counts. */
void ledger_set_end(struct ledger *ledger, uint64_t time);
void ledger_take_sample(struct ledger *ledger, const struct sample *sample, const struct sighting *sighting);
void ledger_take_event(struct ledger *ledger, const struct thread_event *event);
/* Enters what has been held back for long enough. Call it about once a second. */
void ledger_tidy(struct ledger *ledger, uint64_t time);
/* Enters everything up to this time, and ends the profile's period there. */
void ledger_settle(struct ledger *ledger, uint64_t time);
/* Carries what it remembers into a new profile, right after settling. */
void ledger_carry(struct ledger *ledger, struct merger *merger);
void ledger_forget_process(struct ledger *ledger, uint32_t pid, uint64_t time);
void ledger_free(struct ledger *ledger);
