/* To unwind code that has no unwind table, the tracer must know how each instruction changes sp, fp and the
 * return address. Each architecture's decoder therefore reduces an instruction to a common form: where
 * control goes next, the moves, loads and stores that can carry a pointer, and which other registers are
 * overwritten. */
#pragma once

#include "arch/registers.h"

enum { LONGEST_INSTRUCTION = 15, MAX_EFFECTS = 5 };

enum flow {
    FLOW_NEXT,
    FLOW_BRANCH, /* to `target`, or on */
    FLOW_JUMP,   /* to `target` */
    FLOW_CALL,
    FLOW_INDIRECT_JUMP, /* to `target_register`, which is read after the effects */
    FLOW_RETURN,        /* likewise */
    FLOW_STOP,
};

enum effect_kind {
    EFFECT_MOVE,       /* to = from + offset */
    EFFECT_LOAD,       /* to = [from + offset] */
    EFFECT_STORE,      /* [to + offset] = from, which is REGISTER_NONE for a constant */
    EFFECT_LOAD_TABLE, /* to = an entry of some table */
};

struct effect {
    uint8_t kind, to, from;
    int32_t offset;
};

struct instruction {
    uint64_t target;
    uint64_t clobbered; /* registers that get some other value, after the effects */
    struct effect effects[MAX_EFFECTS];
    uint8_t effect_count;
    uint8_t length;
    uint8_t flow;
    uint8_t target_register;
    bool is_poll; /* has the form of a safepoint poll */
};

static inline void instruction_add(struct instruction *instruction, enum effect_kind kind, unsigned to,
                                   unsigned from, int64_t offset)
{
    instruction->effects[instruction->effect_count++] =
        (struct effect){(uint8_t)kind, (uint8_t)to, (uint8_t)from, (int32_t)offset};
}

/* The constant that the instruction adds to a register. */
static inline int64_t instruction_added_to(const struct instruction *instruction, unsigned number)
{
    int64_t sum = 0;

    for (const struct effect *effect = instruction->effects;
         effect < instruction->effects + instruction->effect_count; effect++)
        if (effect->kind == EFFECT_MOVE && effect->to == number && effect->from == number)
            sum += effect->offset;
    return sum;
}
