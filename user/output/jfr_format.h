/* A JFR file describes its own types, in a block of metadata that readers parse before any event. This
 * declares the fixed types, adds those that the events declare, and has JFR's encodings of numbers, texts and
 * events. */
#pragma once

#include "profile/jfr_event_type.h"
#include "wire/wire.h"

enum jfr_type {
    JFR_METADATA,
    JFR_CONSTANTS,
    JFR_BOOLEAN = 4,
    JFR_CHAR,
    JFR_FLOAT,
    JFR_DOUBLE,
    JFR_BYTE,
    JFR_SHORT,
    JFR_INT,
    JFR_LONG,
    JFR_STRING,
    JFR_CLASS,
    JFR_THREAD,
    JFR_CLASS_LOADER,
    JFR_FRAME_TYPE,
    JFR_THREAD_STATE,
    JFR_STACK_TRACE,
    JFR_STACK_FRAME,
    JFR_METHOD,
    JFR_PACKAGE,
    JFR_SYMBOL,
    /* Annotations */
    JFR_LABEL,
    JFR_CATEGORY,
    JFR_CONTENT_TYPE,
    JFR_TIMESTAMP,
    JFR_TIMESPAN,
    JFR_DATA_AMOUNT,
    /* Events */
    JFR_ACTIVE_SETTING,
    JFR_JVM_INFORMATION,
    JFR_GARBAGE_COLLECTION,
    JFR_SAFEPOINT_BEGIN,
    JFR_SAFEPOINT_END,
    JFR_VM_OPERATION,
    JFR_THROTTLING,
    JFR_FIRST_SAMPLE_TYPE, /* of those that events/table.h lists */
};

uint64_t jfr_id_of(const struct jfr_event_type *type);

void jfr_put_number(byte_list *out, uint64_t number);
/* The text must be valid UTF-8. */
void jfr_put_text(byte_list *out, const char *text);
/* Puts the size before an event's type and fields, and empties those. */
void jfr_put_event(byte_list *out, byte_list *event);
void jfr_put_metadata(byte_list *out, uint64_t time);
