/* Fills a profile with the samples of some processes. */
#pragma once

#include "pipeline/sampler.h"

struct recording;

struct recording_options {
    struct event_list events;
    const char *btf_path;
    struct selection selection;
    struct subject_options subjects;
    walk_observer *observe; /* optional */
    void *observer_context;
};

/* Every function here reports its own failures. */
struct recording *recording_new(struct profile *profile, const struct recording_options *options);
void recording_free(struct recording *recording);

/* Adds a process that must be a JVM that hotwalk understands. */
int recording_add_jvm(struct recording *recording, pid_t pid);
/* Adds a process that is about to run a command, and from then on the JVMs among its descendants. */
int recording_add_command(struct recording *recording, pid_t pid);
/* Adds the JVMs of a control group, or with NULL all that can be seen, now and as they start. */
int recording_add_group(struct recording *recording, const char *path);
/* Also gives up the privileges that are then no longer needed. */
int recording_start(struct recording *recording);

enum recording_state { RECORDING_RUNS, RECORDING_INTERRUPTED, RECORDING_TARGETS_GONE };

/* Records until the deadline, or until `interrupt_fd` is readable. */
enum recording_state recording_run(struct recording *recording, uint64_t deadline, int interrupt_fd);
size_t recording_count_jvms(const struct recording *recording);

/* Brings the profile up to this instant, so that it can be written. The next call must be to recording_renew.
 */
void recording_settle(struct recording *recording);
/* Empties the profile, for the period that follows. */
void recording_renew(struct recording *recording);
/* Takes the last samples and completes the profile. Fails if a command ran no JVM. */
int recording_finish(struct recording *recording);
/* Fails if an event never had anything to probe. */
int recording_require_all_events(const struct recording *recording);
