/* A process that is being profiled. It may not be a JVM yet, and may become another program by exec. */
#pragma once

#include "bpf/sample.h"
#include "native/libraries.h"
#include "pipeline/precise.h"
#include "profile/merge.h"
#include "unwind/walker.h"

struct subject_options {
    struct shelf *shelf;
    bool follows_locks;
    bool names_threads;
    bool notes_places; /* of Java frames, in the walker */
    bool is_precise;   /* set DebugNonSafepoints for as long as the recording runs */
};

struct subject {
    struct process process;
    struct profile *profile;
    struct subject_options options;
    process_id label;
    bool was_discovered, is_refused;

    /* Of the program that it runs now */
    uint64_t exec_id; /* 0 until the first sample */
    uint64_t began_at;
    struct libraries *libraries;
    struct jvm *jvm;
    struct walker walker;
    char problem[LAYOUT_PROBLEM_SIZE]; /* why its libjvm.so could not be understood */
    uint64_t first_attempt_at, next_attempt_at;
    unsigned slot_searches;
    struct precise precise;
    struct map threads;
    bool has_tried_hooks;
    unsigned pending_hooks; /* a bit for each */
    uint64_t next_hooks_at;
    bool needs_watchpoints; /* on the threads that it had before its probes */

    uint64_t walks_paid_at, timed_walks, bulk_bytes_forgotten; /* for its budget */
    uint64_t prepared_at;
    struct target_config config;
    bool has_new_config; /* BPF has not been told yet */
};

/* Returns NULL, with errno set, if the process cannot be opened. */
struct subject *subject_open(pid_t pid, struct profile *profile, const struct subject_options *options);
void subject_close(struct subject *subject);
/* Attaches to the JVM once it is there, and follows its start. Returns whether there is one. */
bool subject_find_jvm(struct subject *subject);
/* Brings what is known up to date for a sample. */
void subject_prepare(struct subject *subject, const struct sample *sample);
/* Whether its samples should be walked at once, because what they point at may be freed. */
bool subject_is_urgent(const struct subject *subject, uint64_t now);
/* Whether it may yet turn out to be a JVM that is only just starting. */
bool subject_is_young(const struct subject *subject, uint64_t now);
/* Whether it is a JVM, or has ended too soon after loading libjvm.so to be read. */
bool subject_was_jvm(const struct subject *subject);
/* Spares BPF the threads that are parked on objects of this class, which must never be unloaded. */
void subject_note_idle_class(struct subject *subject, uint64_t klass);
/* Drops all that it has cached of the JVM's code and classes. */
void subject_forget_code(struct subject *subject);
/* Drops the ids that it holds of a profile that has been emptied, perhaps of its names too. */
void subject_renew(struct subject *subject, struct merger *merger, bool forgets_names);
