/* The processes that a recording follows, kept in step with BPF. */
#pragma once

#include "pipeline/hooks.h"
#include "pipeline/ledger.h"
#include "pipeline/search.h"

struct roster {
    struct profile *profile;
    struct subject_options options;
    struct ledger *ledger;
    struct capture *capture; /* NULL until the recording starts */
    struct hooks hooks;
    struct search search;

    struct shelf shelf;
    VECTOR(struct subject *) subjects;
    struct map by_pid;
    bool has_grown; /* since this was last cleared */
    bool has_seen_jvm;
    char problem[LAYOUT_PROBLEM_SIZE]; /* of the last JVM that was not understood */
};

void roster_init(struct roster *roster, struct profile *profile, struct ledger *ledger,
                 const struct subject_options *options);
void roster_free(struct roster *roster);

static inline struct subject *roster_find(const struct roster *roster, pid_t pid)
{
    return map_get(&roster->by_pid, (uint64_t)pid);
}

void roster_add(struct roster *roster, struct subject *subject);
void roster_drop(struct roster *roster, struct subject *subject);
/* Tells BPF of the first subjects, and sets their probes. Reports what they lack, and returns a negative
 * errno. */
int roster_start(struct roster *roster, struct capture *capture);
void roster_send_config(struct roster *roster, struct subject *subject);
/* Takes in new JVMs, and follows those that are starting. Not to be called during a drain. */
void roster_attend(struct roster *roster, uint64_t now);
