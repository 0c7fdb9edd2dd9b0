/* Snapshots of one JVM with all that their walks read: memory, and the answers of its libraries. While it has
 * a live source a fixture fills itself from that; it always answers from what it holds, so recording and
 * replay agree. */
#pragma once

#include <jansson.h>

#include "unwind/walker.h"

struct fixture {
    struct memory memory;
    struct natives natives;
    const struct arch *arch;
    struct map cells;
    json_t *variables, *descriptions, *snapshots;

    struct memory *live_memory;
    struct natives *live_natives;
    /* For replay under faults: the read with this number fails, or gives one flipped bit. */
    uint64_t read_count, failing_read, corrupt_read;
};

void fixture_init(struct fixture *fixture, const struct arch *arch);
bool fixture_load(struct fixture *fixture, const char *path);
bool fixture_save(const struct fixture *fixture, const char *path);
void fixture_free(struct fixture *fixture);

json_t *snapshot_encode(const struct snapshot *snapshot);
/* The snapshot is stamped with the present time, and owns its bytes until snapshot_release. */
void snapshot_decode(struct snapshot *snapshot, const json_t *encoded);
void snapshot_release(struct snapshot *snapshot);

/* A walker with empty caches on a fixture. */
struct replayer {
    struct names names;
    struct jvm *jvm;
    struct walker walker;
};

void replayer_init(struct replayer *replayer, struct fixture *fixture);
void replayer_free(struct replayer *replayer);
/* These two give a collapsed stack with lines and kinds, for the caller to free. */
char *replayer_walk(struct replayer *replayer, const struct snapshot *snapshot);
char *collapse(const struct names *names, const frame_id *frames, size_t count);
