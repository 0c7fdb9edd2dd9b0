/* The processes of a recording come and go, and BPF must know of each: its pid, its offsets and its probes.
 * The set owns the targets, takes in those that its search finds, and keeps BPF in step with all of them. */
#pragma once

#include "targets/probes.h"

struct target_set;

/* What the set tells its owner. */
struct target_handlers {
    /* A JVM has been found, also after an exec. A failure must be reported; it ends a recording that has yet
     * to start. */
    int (*attach)(void *context, struct target *target);
    void (*detach)(void *context, struct target *target);
    void *context;
};

/* The events must have made their settings. The probes go into every JVM, and must last. */
struct target_set *target_set_new(struct profile *profile, struct programs *programs, probe_list *probes,
                                  const struct target_options *options,
                                  const struct target_handlers *handlers);
void target_set_free(struct target_set *set);

/* Before the start. Each reports its failure, and returns a negative errno. */

/* Adds a process that must be a JVM that hotwalk understands. */
int target_set_add_jvm(struct target_set *set, pid_t pid);
/* Adds a process that is about to run a command, and from then on the JVMs among its descendants. The set
 * then lives as long as that process, also if it has a group. */
int target_set_add_command(struct target_set *set, pid_t pid);
/* Adds the JVMs of a control group, or with NULL all that can be seen, now and as they start. */
int target_set_add_group(struct target_set *set, const char *path);

/* Tells BPF, whose programs must have started, of the first targets, and sets their probes. Reports what they
 * lack, and returns a negative errno. */
int target_set_start(struct target_set *set);
/* Takes in new JVMs, and follows those that are starting. Not to be called during a drain. */
void target_set_update(struct target_set *set, uint64_t now);
/* When it has more to do, at the latest; UINT64_MAX if nothing is due. */
uint64_t target_set_next_update(const struct target_set *set);
/* BPF has seen a process start a thread. */
void target_set_note_candidate(struct target_set *set, pid_t pid);
/* Takes out the target's probes that run this program, until then. */
void target_set_pause_probes(struct target_set *set, const struct target *target,
                             const struct bpf_program *program, uint64_t until);
/* The last target takes its index. */
void target_set_remove(struct target_set *set, struct target *target);
/* Has BPF sample none of them any more. Their probes stay until the programs are closed. */
void target_set_stop(struct target_set *set);

size_t target_set_count(const struct target_set *set);
/* NULL past the last one. */
struct target *target_set_at(const struct target_set *set, size_t index);
/* These two return NULL for a process that is no target. The second brings the target up to date for the
 * sample. */
struct target *target_set_find(const struct target_set *set, pid_t pid);
struct target *target_set_prepare(struct target_set *set, const struct sample *sample);
/* Grows with each target that is added. */
uint64_t target_set_count_added(const struct target_set *set);
/* With those that have ended. */
size_t target_set_count_jvms_ever(const struct target_set *set);
/* Whether there is a target to wait for, now or later. */
bool target_set_is_alive(const struct target_set *set);
/* Whether probes may have to be set after the start, for JVMs that are not there yet. */
bool target_set_adds_probes_later(const struct target_set *set);

/* For after all targets have been removed. Each reports its failure, and returns a negative errno. */

/* Fails if a command ran no JVM. */
int target_set_require_jvm(const struct target_set *set);
/* Fails if there were JVMs, but none had the function for some probe. */
int target_set_require_all_probes(const struct target_set *set);
