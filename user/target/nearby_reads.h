/* Serves small reads that lie close together with one read of the memory under it. For objects, whose fields
 * are read one at a time. It never notices a change, so it is for one short job. */
#pragma once

#include "target/memory.h"

enum { NEARBY_LINES = 16, NEARBY_LINE_SIZE = 1024 };

struct nearby_reads {
    struct memory memory;
    struct memory *source;
    size_t line_count;
    uint64_t starts[NEARBY_LINES];
    uint8_t lines[NEARBY_LINES][NEARBY_LINE_SIZE];
};

void nearby_reads_init(struct nearby_reads *reads, struct memory *source);
