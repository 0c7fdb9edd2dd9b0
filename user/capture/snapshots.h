/* The walker knows nothing of BPF's records, so that it can also walk a snapshot from a file. This presents a
 * sample and its pieces as such a snapshot, without copying them. */
#pragma once

#include "capture/assembly.h"
#include "process/snapshot.h"

typedef VECTOR(struct region) region_list;

/* The snapshot points into the sample, the pieces and `chunks`. `config` is what BPF was told of the
 * target. */
void snapshot_from_sample(struct snapshot *snapshot, const struct sample *sample,
                          const struct assembly *pieces, const struct target_config *config,
                          region_list *chunks);
