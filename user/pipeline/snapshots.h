/* From what BPF sends to what the walker takes. */
#pragma once

#include "capture/assembly.h"
#include "hotspot/jvm.h"

typedef VECTOR(struct region) region_list;

/* The snapshot points into the sample, the pieces and `chunks`. `jvm` may be NULL. */
void snapshot_from_sample(struct snapshot *snapshot, const struct sample *sample,
                          const struct assembly *pieces, const struct jvm *jvm, region_list *chunks);
