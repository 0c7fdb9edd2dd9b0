/* The interpreter and the stub blobs each consist of many small routines, so a blob's own name and bounds say
 * little about a pc. This module reads the JVM's lists of interpreter codelets and stub routines, and finds
 * the one that holds a pc. The list of routines needs a symbol; in a stripped JVM the blob's name is used
 * instead. */
#pragma once

#include "hotspot/blob.h"

struct stub {
    uint64_t start, end;
    string_id name;
};

typedef VECTOR(struct stub) stub_list;

struct stubs {
    const struct vm *vm;
    stub_list codelets, routines;
    uint64_t newest_description; /* the head of the JVM's list when `routines` was read */
};

/* The interpreter's code for one bytecode or entry, or NULL. */
const struct stub *stubs_find_codelet(struct stubs *stubs, uint64_t pc);
/* The most exact name there is for the code at `pc`. */
const char *stubs_name(struct stubs *stubs, const struct blob *blob, uint64_t pc);
void stubs_free(struct stubs *stubs);
