/* An event is one thing that a recording can measure, such as `cpu` or `alloc`. Events differ in what they
 * need of BPF and in how a sample counts, and the rest of hotwalk must not depend on that. So each is one
 * file, which fills in an event_type: its traits, and the functions that a recording calls. events/table.c
 * lists them. */
#pragma once

#include "events/selection.h"
#include "events/walked_sample.h"
#include "targets/target_set.h"

/* What a recording shares with its events. */
struct event_context {
    struct programs *programs;
    struct target_set *targets; /* NULL while the events are opened */
    probe_list probes;          /* for every JVM */
    struct selection selection;
    struct accounting accounting;
    bool needs_private_symbols; /* of libjvm.so: those that hotspot/stripped.h can recover */
    bool adds_probes_later;     /* so the privilege for that must be kept */
};

/* One event of one recording. */
struct active_event {
    const struct event_spec *spec;
    uint32_t index; /* in the profile's events */
    struct event_context *context;
    void *state;         /* the event's own */
    bool visits_threads; /* it wants visit_thread to be called */
};

/* All functions but the first are optional. One that returns a negative errno has reported why. */
struct event_type {
    struct event_traits traits;
    size_t state_size; /* the state starts as zeros */

    /* Enables the BPF programs that it needs, and lists its probes. */
    int (*open)(struct active_event *event);
    /* The programs have been loaded. */
    int (*start)(struct active_event *event);
    /* A JVM has been found. It may still be starting, and its probes come next. */
    int (*attach)(struct active_event *event, struct target *target);
    /* Shows each thread that an attached JVM has once it has started. The sample has nothing of its
     * memory. */
    void (*visit_thread)(struct active_event *event, struct target *target, const struct sample *sample);

    /* Asked before the walk, which is made only if some event wants the sample. */
    bool (*wants)(const struct active_event *event, const struct walked_sample *walked);
    /* Gets every sample. It has frames if `is_wanted`: the event wants it, and its thread's state is
     * selected. */
    void (*take_sample)(struct active_event *event, struct walked_sample *walked, bool is_wanted);
    /* Gets every record that is no sample. `target` is NULL if the process is none any more. */
    void (*take_thread_event)(struct active_event *event, struct target *target,
                              const struct thread_event *record);

    /* Called about once a second. */
    void (*tidy)(struct active_event *event, uint64_t now);
    /* A period ends. All that has happened until then must go into the profile. */
    void (*flush)(struct active_event *event, uint64_t time);
    /* The profile has been emptied after a flush. Translates the ids that the event still holds. */
    void (*carry)(struct active_event *event, struct merger *merger);
    /* The target has ended, or the recording has. */
    void (*detach)(struct active_event *event, struct target *target, uint64_t time);
    void (*close)(struct active_event *event);
};
