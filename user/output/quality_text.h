/* A reader must be told how far a profile can be trusted: how many samples were broken, lost, inferred or
 * approximate. This module puts those counts into words, so that every output says the same. */
#pragma once

#include <stdio.h>

#include "profile/profile.h"

enum quality_topic {
    TOPIC_COUNTS,      /* "1000 samples, 998 whole, 2 broken (...), 0 lost" */
    TOPIC_INFERRED,    /* "412 cpu samples (41.2%) have an inferred leaf" */
    TOPIC_APPROXIMATE, /* "80 alloc samples are approximate: ..." */
    TOPIC_COUNT,
};

/* These two give printable text for the caller to free, which is empty if there is nothing to say. */
char *quality_describe(const struct profile_facts *facts, size_t event, enum quality_topic topic);
char *quality_describe_total(const struct profile_facts *facts);

/* For formats that have keys and values. */
const char *quality_topic_key(enum quality_topic topic);
/* Prints a line for each topic from `first` on that has something to say. */
void quality_print(FILE *stream, const struct profile_facts *facts, size_t event, enum quality_topic first);
/* Prints the message that ends a recording. `has_flags` is for JVMs that were started with
 * DebugNonSafepoints.
 */
void quality_log(const struct profile_facts *facts, bool has_flags);
