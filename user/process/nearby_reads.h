/* An object's fields are read one at a time, and each read of a target is a system call. This cache wraps a
 * struct memory, and serves small reads that lie close together from one larger read. It never notices that
 * the memory has changed, so use it for one short job only. */
#pragma once

#include "process/memory.h"

enum { NEARBY_LINES = 16, NEARBY_LINE_SIZE = 1024 };

struct nearby_reads {
    struct memory memory;
    struct memory *source;
    size_t line_count;
    uint64_t starts[NEARBY_LINES];
    uint8_t lines[NEARBY_LINES][NEARBY_LINE_SIZE];
};

void nearby_reads_init(struct nearby_reads *reads, struct memory *source);
