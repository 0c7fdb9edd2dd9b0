/* A thread's stack mixes compiled, interpreted, stub and native frames, and a sample can stop it at any
 * instruction. The walker turns a snapshot of such a stack into a list of frames: it looks up the site for
 * the pc, adds the site's frames, and steps to the sender until it reaches the thread's first frame. Where
 * native frames cannot be unwound, it marks the gap and goes on from the JavaFrameAnchor. One walker serves
 * one process. */
#pragma once

#include "hotspot/allocation_sites.h"
#include "intern/stacks.h"
#include "unwind/outcome.h"
#include "unwind/sites.h"

/* Where a Java frame lies on the thread's stack. */
struct frame_place {
    size_t frame;               /* the index of its innermost frame */
    const struct blob *nmethod; /* NULL for an interpreted frame */
    uint32_t scope;
    uint64_t sp, fp;
};

struct walker {
    struct sites sites;
    struct allocation_sites allocation_sites;
    bool notes_places;
    VECTOR(struct frame_place) places; /* of the last walk, and good until the next */
};

struct walk_result {
    enum outcome outcome;
    bool has_coarse_leaf;
};

void walker_init(struct walker *walker, const struct arch *arch, struct memory *memory,
                 struct natives *natives, struct names *names);
/* Until this is called, only native frames can be walked. */
void walker_set_jvm(struct walker *walker, struct jvm *jvm);
void walker_free(struct walker *walker);
/* Appends the frames, leaf first. A walk that is not whole ends in a marker that says why. */
struct walk_result walker_walk(struct walker *walker, const struct snapshot *snapshot, frame_list *frames);
