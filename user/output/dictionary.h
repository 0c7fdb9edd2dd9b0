/* pprof and OTLP both store strings, mappings, functions and locations in tables, and refer to them by
 * number. A dictionary builds those tables for either writer as the entries of a view are added. Each table
 * is a pool of the structure that is named beside it. */
#pragma once

#include "analysis/view.h"
#include "wire/wire.h"

struct listed_function {
    string_id name, system_name, file;
};

struct listed_line {
    uint32_t function, line;
};

/* A frame with those that are inlined into it. */
struct listed_location {
    uint32_t mapping, kind;
    struct listed_line lines[]; /* innermost first */
};

/* All zeros, with the view set, is an empty one. */
struct dictionary {
    struct view *view;
    struct pool strings;
    struct pool mappings;   /* string_id */
    struct pool functions;  /* listed_function */
    struct pool locations;  /* listed_location */
    VECTOR(uint32_t) stack; /* the locations of the last entry, leaf first */

    struct listed_frame *listed_frames;
    frame_list frames;
    VECTOR(uint32_t) draft;
};

/* Makes the text printable. */
string_id dictionary_string(struct dictionary *dictionary, const char *text);
/* Fills in `stack`. Returns false if the view drops the entry. */
bool dictionary_add_entry(struct dictionary *dictionary, size_t entry);
/* The strings as a repeated field, from the empty one. */
ProtobufCBinaryData *dictionary_list_strings(const struct dictionary *dictionary, struct arena *arena,
                                             size_t *count);
void dictionary_free(struct dictionary *dictionary);

static inline size_t dictionary_count_lines(const struct dictionary *dictionary, uint32_t location)
{
    return (pool_size(&dictionary->locations, location) - sizeof(struct listed_location)) /
           sizeof(struct listed_line);
}
