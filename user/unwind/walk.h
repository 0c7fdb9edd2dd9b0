/* The steps of a walk are spread over walker.c and the walk_*.c files, for Java frames, virtual threads,
 * roots and uprobes. This header holds the state of one walk, which they share, and declares their steps.
 * Code outside the unwinder uses walker.h. */
#pragma once

#include "arch/sender.h"
#include "unwind/walker.h"

/* Where the thread, or an entry frame, last left Java. */
struct anchor {
    uint64_t sp, fp, pc; /* sp is 0 for none */
};

enum callee { CALLEE_NONE, CALLEE_NATIVE, CALLEE_STUB, CALLEE_JAVA };

struct walk {
    const struct arch *arch;
    const struct snapshot *snapshot;
    struct walker *walker;
    struct sites *sites;
    struct names *names;
    struct jvm *jvm;
    struct frame_memory memory;

    /* The frame that the next step starts from */
    struct registers registers;
    enum callee callee; /* of that frame; with none, its pc is exact and not a return address */
    uint64_t floor;     /* the frames so far lie below this */

    struct anchor anchor;
    uint64_t continuation_entry;
    bool has_used_chunks, has_used_vframe_array;

    frame_list *frames;
    size_t proved_frames; /* those before the first that rests on entries read after the sample */
    bool has_coarse_leaf;
};

static inline uint64_t walk_pc(const struct walk *walk)
{
    return walk->registers.value[REGISTER_PC];
}

static inline uint64_t walk_sp(const struct walk *walk)
{
    return walk->registers.value[walk->arch->sp];
}

/* 0 if it is not known. */
static inline uint64_t walk_register(const struct walk *walk, unsigned number)
{
    return registers_has(&walk->registers, number) ? walk->registers.value[number] : 0;
}

static inline void walk_add_frames(struct walk *walk, const frame_id *frames, size_t count)
{
    frame_list *list = walk->frames;

    vector_reserve(list, list->count + count);
    for (size_t i = 0; i < count; i++)
        list->items[list->count++] = frames[i];
    if (!walk->jvm || !epochs_needs_proof(&walk->jvm->epochs))
        walk->proved_frames = list->count;
}

/* Each step adds frames and moves the registers to their sender, or says why it cannot. */

/* walk_java.c */
enum outcome walk_step_interpreted(struct walk *walk, struct frame_memory *memory, uint64_t fp,
                                   bool is_frozen);
enum outcome walk_step_interpreter_entry(struct walk *walk, const struct site *site);
enum outcome walk_step_deoptimized_frame(struct walk *walk);
/* Replaces the site of a deoptimization handler with that of the call it stands in for; NULL if that
 * fails. */
const struct site *walk_original_site(struct walk *walk, struct frame_memory *memory,
                                      const struct site *site);

/* walk_root.c */
/* If the stack ends at this native site, adds its last frames and returns true. */
bool walk_add_root(struct walk *walk, const struct site *site);

/* walk_uprobes.c */
/* Corrects the top frame's registers if the kernel is handling a uprobe's breakpoint there. */
void walk_leave_breakpoint(struct walk *walk);
/* Goes on to where the return through the kernel's trampoline leads. Fails if that is not known. */
bool walk_leave_trampoline(struct walk *walk);

static inline bool walk_is_in_trampoline(const struct walk *walk)
{
    enum { TRAMPOLINE_SIZE = 32 };
    return walk->snapshot->trampoline && walk_pc(walk) - walk->snapshot->trampoline < TRAMPOLINE_SIZE;
}

/* walk_continuation.c */
enum outcome walk_step_frozen_frames(struct walk *walk);
enum outcome walk_step_continuation_entry(struct walk *walk);
enum outcome walk_return_to_continuation_entry(struct walk *walk);
