/* Puts the pieces that precede a sample back together. */
#pragma once

#include <stdint.h>

#include "base/vector.h"
#include "bpf/sample.h"

struct assembled_region {
    enum region_kind kind;
    uint64_t start;
    size_t size;
    size_t offset; /* in the assembly's bytes. Pages that were not resident read as zeros. */
};

/* One CPU's. All zeros is an empty one. */
struct assembly {
    uint64_t time;
    VECTOR(struct assembled_region) regions;
    VECTOR(uint8_t) bytes;
};

/* Drops what is left of any snapshot but the one from this time; with 0, of any. */
void assembly_select(struct assembly *assembly, uint64_t time);
void assembly_add(struct assembly *assembly, const struct piece *piece);
/* Returns its bytes, all zeros, which move at the next addition. */
uint8_t *assembly_add_region(struct assembly *assembly, enum region_kind kind, uint64_t start, size_t size);
void assembly_free(struct assembly *assembly);
