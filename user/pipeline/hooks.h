/* What the events of a recording ask of BPF, and of each JVM. */
#pragma once

#include "capture/capture.h"
#include "pipeline/subject.h"

struct hook {
    const struct event *event;
    enum probe_kind kind;
    char *library;
    const char *pattern;
    bool has_been_set; /* in any process */
};

/* All zeros has none. */
struct hooks {
    VECTOR(struct hook) probes;
    bool needs_safepoint_state;
};

/* Fills in what the options say of events. Reports a name that this machine lacks, and returns a negative
 * errno. The events must last. */
int hooks_plan(struct hooks *hooks, const struct event_list *events, struct capture_options *options);
/* Sets the probes that a started JVM still lacks. Reports what is missing, once, and returns a negative
 * errno. A library that is not loaded is waited for, unless `is_last_chance`. */
int hooks_set(struct hooks *hooks, struct capture *capture, struct subject *subject, bool is_last_chance);
/* Takes the allocation probes out of a JVM that hits them too often, for so long that they slow it by about a
 * tenth. */
void hooks_pause_allocations(const struct hooks *hooks, struct capture *capture, struct subject *subject,
                             uint64_t storm_length);
/* Reports a hook that no process has had, and returns a negative errno. */
int hooks_require_all_set(const struct hooks *hooks);
void hooks_free(struct hooks *hooks);
