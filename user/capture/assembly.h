/* Memory that does not fit into a sample comes ahead of it in pieces, which are put back together here.
 *
 * Several snapshots can be under way at once, even on one CPU: the timer may interrupt a probe, and a probe
 * may be preempted. So pieces are gathered by their snapshot's id, and the sample says how many there must
 * be. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vector.h"
#include "bpf/sample.h"

struct assembled_region {
    enum region_kind kind;
    uint64_t start;
    size_t size;
    size_t offset; /* in the assembly's bytes. Pages that were not resident read as zeros. */
};

/* One snapshot's pieces. All zeros is an empty one. */
struct assembly {
    uint64_t snapshot_id;
    size_t piece_count;
    bool is_incomplete; /* it is empty, although its sample had pieces */
    VECTOR(struct assembled_region) regions;
    VECTOR(uint8_t) bytes;
};

void assembly_clear(struct assembly *assembly);
/* Returns its bytes, all zeros, which move at the next addition. */
uint8_t *assembly_add_region(struct assembly *assembly, enum region_kind kind, uint64_t start, size_t size);
void assembly_free(struct assembly *assembly);

/* The snapshots whose samples have yet to come. All zeros, with the limit set, has none. */
struct assemblies {
    size_t limit;                 /* beyond it the oldest is given up: its sample may have been lost */
    VECTOR(struct assembly) open; /* the oldest first */
    struct assembly taken;
};

void assemblies_add(struct assemblies *assemblies, const struct piece *piece);
/* Gives the sample's pieces, which last until the next call of either function. */
const struct assembly *assemblies_take(struct assemblies *assemblies, const struct sample *sample);
void assemblies_free(struct assemblies *assemblies);
