/* A recording fills a profile with the samples of some processes. It joins the parts that do the work: the
 * BPF programs and their ring, the targets, the sampler and the events. Its loop waits, drains the ring and
 * keeps the targets up to date. Every function here reports its own failures. */
#pragma once

#include "record/sampler.h"

struct recording;

struct recording_options {
    struct event_specs events;
    const char *btf_path;
    struct selection selection;
    struct target_options targets;
    walk_observer *observe; /* optional */
    void *observer_context;
};

/* Returns NULL on failure. */
struct recording *recording_new(struct profile *profile, const struct recording_options *options);
void recording_free(struct recording *recording);

/* The caller adds the first targets to this, before the start. */
struct target_set *recording_targets(const struct recording *recording);
/* Also gives up the privileges that are then no longer needed. */
int recording_start(struct recording *recording);

enum recording_state { RECORDING_RUNS, RECORDING_INTERRUPTED, RECORDING_TARGETS_GONE };

/* Records until the deadline, or until `interrupt_fd` is readable. */
enum recording_state recording_run(struct recording *recording, uint64_t deadline, int interrupt_fd);
size_t recording_count_jvms(const struct recording *recording);
/* At once or one after the other. Its stacks then need frames that tell the processes apart. */
bool recording_has_had_several_jvms(const struct recording *recording);

/* Brings the profile up to this instant, so that it can be written. The next call must be to
 * recording_rotate.
 */
void recording_flush(struct recording *recording);
/* Empties the profile, for the period that follows. */
void recording_rotate(struct recording *recording);
/* Takes the last samples and completes the profile. Fails if a command ran no JVM. */
int recording_finish(struct recording *recording);
/* Fails if an event never had anything to probe. */
int recording_require_all_events(const struct recording *recording);
