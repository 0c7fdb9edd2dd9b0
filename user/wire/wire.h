/* pprof, OTLP and Pyroscope's requests are all protobuf, which protobuf-c builds as whole messages. This has
 * what their writers and readers share: messages in an arena, packing, compression, and the names of
 * mappings. */
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <stdio.h>

#include "base/arena.h"
#include "intern/names.h"

typedef VECTOR(uint8_t) byte_list;

/* pprof's labels for the longest single wait that a sample has, in nanoseconds, and its start since 1970 */
#define LONGEST_WAIT_LABEL "longest_wait_ns"
#define LONGEST_WAIT_START_LABEL "longest_wait_start_ns"
/* The mapping of inferred frames, which have locations of their own for its sake */
#define MAPPING_INFERRED "[inferred]"

/* The file name of the mapping that stands for a kind of frame. Native frames have their library's. */
static inline const char *wire_mapping_name(enum frame_kind kind)
{
    return (const char *[]){"[interpreted]", "[c1]",     "[compiled]", "[inlined]", "[stub]",
                            "[native]",      "[kernel]", "[remark]",   "[class]"}[kind];
}

/* An empty message in the arena. */
void *wire_new(struct arena *arena, const ProtobufCMessageDescriptor *type);
/* Gives `count` empty messages, as the pointers that a repeated field takes. */
void *wire_new_list(struct arena *arena, const ProtobufCMessageDescriptor *type, size_t count);
byte_list wire_pack(const void *message);
/* Frees the bytes, and gives them compressed. */
byte_list wire_gzip(byte_list bytes);
/* Frees the bytes. */
void wire_write(FILE *stream, byte_list bytes);
