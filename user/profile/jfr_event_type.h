/* JFR's readers know events by their types' names and fields, which differ for each kind of sample. An event
 * declares its type as a list of fields, and says for each which value it holds. The JFR writer derives from
 * that both the file's metadata and the events. */
#pragma once

#include <stdbool.h>

#include "profile/thread_state.h"

enum jfr_value {
    JFR_VALUE_START,
    JFR_VALUE_TIME_SPAN, /* over which the samples are spread */
    JFR_VALUE_THREAD,
    JFR_VALUE_STACK,
    JFR_VALUE_CLASS, /* that is the stack's leaf */
    JFR_VALUE_STATE, /* sleeping or runnable */
    JFR_VALUE_EVENT_NAME,
    JFR_VALUE_SAMPLES,
    JFR_VALUE_SAMPLES_AS_INT,
    JFR_VALUE_WEIGHT,
    JFR_VALUE_WEIGHT_AS_TIME,
    JFR_VALUE_WEIGHT_AS_BYTES,
    /* For the fields of the JDK's own types that hotwalk cannot fill */
    JFR_VALUE_NO_STATE,
    JFR_VALUE_NO_THREAD,
    JFR_VALUE_NO_NUMBER,
    JFR_VALUE_NO_TEXT,
    JFR_VALUE_NO_DURATION,
    JFR_VALUE_NO_DATE,
};

enum { MAX_JFR_FIELDS = 9 };

/* Some readers take the fields of the types that they know by position. */
struct jfr_event_type {
    const char *name, *label;
    struct jfr_field {
        const char *name; /* NULL ends the list */
        enum jfr_value value;
    } fields[MAX_JFR_FIELDS];
    bool is_per_sample;        /* it has no field for a count, so the event is repeated */
    enum wait_reason only_for; /* or WAIT_NONE, for any sample */
};

/* The fields that most types begin with */
// clang-format off
#define JFR_FIELDS_OF_INSTANT \
    {"startTime", JFR_VALUE_START}, {"eventThread", JFR_VALUE_THREAD}, {"stackTrace", JFR_VALUE_STACK}
#define JFR_FIELDS_OF_DURATION \
    {"startTime", JFR_VALUE_START}, {"duration", JFR_VALUE_WEIGHT_AS_TIME}, {"eventThread", JFR_VALUE_THREAD}, \
    {"stackTrace", JFR_VALUE_STACK}
#define JFR_FIELDS_OF_SAMPLE \
    {"startTime", JFR_VALUE_START}, {"sampledThread", JFR_VALUE_THREAD}, {"stackTrace", JFR_VALUE_STACK}
// clang-format on
