/* HotSpot calls a frame's caller its sender. A sample can stop a thread at any instruction, so what looks
 * like a link to the sender may be stale or half written. These functions read the sender of a compiled or an
 * interpreted frame from the copied stack, and hold the checks that interpreted frames and entry frames must
 * pass before they are believed. */
#pragma once

#include "arch/arch.h"

enum { STACK_ALIGNMENT = 16, WORD_SIZE = 8 };
/* On both architectures a frame begins with these two words, which are counted from its fp. */
enum { LINK_SLOT = 0, RETURN_ADDRESS_SLOT = 1, FRAME_RECORD_SLOTS = 2 };

/* Sets pc, sp and fp, the only registers that are known after a step out of a Java frame. */
static inline void sender_set(const struct arch *arch, struct registers *registers, uint64_t pc, uint64_t sp,
                              uint64_t fp)
{
    registers->value[REGISTER_PC] = pc & arch->return_address_mask;
    registers->value[arch->sp] = sp;
    registers->value[arch->fp] = fp;
    registers->known = REGISTER_BIT(REGISTER_PC) | REGISTER_BIT(arch->sp) | REGISTER_BIT(arch->fp);
}

/* The sender of a frame that ends just under `sender_sp`. */
static inline bool sender_at(const struct arch *arch, struct frame_memory *memory, uint64_t sender_sp,
                             struct registers *registers)
{
    uint64_t record = sender_sp - FRAME_RECORD_SLOTS * WORD_SIZE, pc, fp;

    if (!frame_memory_read(memory, record + RETURN_ADDRESS_SLOT * WORD_SIZE, &pc) ||
        !frame_memory_read(memory, record + LINK_SLOT * WORD_SIZE, &fp))
        return false;
    sender_set(arch, registers, pc, sender_sp, fp);
    return true;
}

/* Newer JDKs store some addresses within a frame as a count of words from fp. */
static inline uint64_t sender_absolute(uint64_t fp, uint64_t value)
{
    int64_t words = (int64_t)value;
    return words > -(1 << 20) && words < 1 << 20 ? fp + value * WORD_SIZE : value;
}

struct interpreted_frame {
    uint64_t fp, method, pool_cache, bcp;
    uint64_t sender_pc, sender_sp, sender_fp;
};

/* Reads and checks the frame at `fp`, whose callees' frames reach up to `floor`. A frame that is frozen in a
 * stack chunk holds its sender's sp as a distance from fp. */
bool sender_read_interpreted(const struct arch *arch, const struct interpreter_slots *slots,
                             struct frame_memory *memory, uint64_t fp, uint64_t floor, bool is_frozen,
                             struct interpreted_frame *frame);

/* Whether a callee that is leaving with `sp` can have been called by the interpreted frame at `fp`. Compiled
 * code may leave an older frame's fp in place, so an fp that merely looks valid proves little. */
bool sender_is_adjacent(const struct interpreter_slots *slots, struct frame_memory *memory, uint64_t fp,
                        uint64_t sp);

/* Checks a return to the call stub, and gives the address of the frame's JavaCallWrapper. */
bool sender_check_entry_frame(const struct arch *arch, struct frame_memory *memory, uint64_t fp,
                              uint64_t floor, uint64_t stack_top, uint64_t *wrapper);
