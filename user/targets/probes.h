/* Some events need a uprobe on a function in each JVM. The library with that function may be loaded late, or
 * never. So the events list their probes once, and each target keeps track of those that it still lacks. */
#pragma once

#include "targets/target.h"

#define JVM_LIBRARY "libjvm.so"

struct probe {
    const char *event; /* its name, for messages */
    const struct bpf_program *program;
    const char *function; /* LIBRARY:PATTERN */
    bool is_named_by_user;
    bool has_been_set; /* in any process */
};

typedef VECTOR(struct probe) probe_list;

/* The probes that one target lacks. */
struct pending_probes {
    unsigned bits; /* one for each place in the list */
    uint64_t next_attempt_at;
};

/* Takes out the probes of the program that the target ran before, and marks all as pending. */
void probes_reset(const probe_list *probes, struct pending_probes *pending, struct programs *programs,
                  pid_t pid);
/* Sets the pending ones. Reports what is missing, once, and returns a negative errno. A library that is not
 * loaded is waited for, unless `is_last_chance`. */
int probes_set(probe_list *probes, struct pending_probes *pending, struct programs *programs,
               struct target *target, bool is_last_chance);
/* Takes out those that run this program, and has them set again at that time. */
void probes_pause(const probe_list *probes, struct pending_probes *pending, struct programs *programs,
                  pid_t pid, const struct bpf_program *program, uint64_t until);
/* Reports a probe that no process has had, and returns a negative errno. */
int probes_require_all_set(const probe_list *probes);
/* Reports that an event cannot work in this JVM, and returns a negative errno. */
int probes_refuse_stripped(const char *event, pid_t pid);
