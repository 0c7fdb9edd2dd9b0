/* Uprobes, of any tool, move a thread's pc and replace its return addresses. These steps undo that in the
 * walk's registers. */
#include "unwind/walk.h"

static inline bool is_generated_code(const struct walk *walk, uint64_t address)
{
    return walk->jvm && code_cache_holds(&walk->jvm->code, address);
}

void walk_leave_breakpoint(struct walk *walk)
{
    struct natives *natives = walk->sites->draft.natives;
    uint64_t breakpoint = walk->snapshot->breakpoint, time = walk->snapshot->time;
    struct native_code code, before;

    /* The byte that looks like a breakpoint may also be the end of some other instruction, or padding.
     * Mistaking the end of an instruction is harmless, but padding is not, so the address must have an unwind
     * rule. */
    if (!breakpoint || !walk->arch->rewind_to_probe || is_generated_code(walk, breakpoint) ||
        !natives->describe(natives, breakpoint, time, &code) || code.unwind != UNWIND_BY_RULE)
        return;
    if (!natives->describe(natives, breakpoint - 1, time, &before) || before.function != code.function)
        walk->arch->rewind_to_probe(&walk->registers, breakpoint);
    else
        registers_set(&walk->registers, REGISTER_PC, breakpoint);
    walk->floor = walk_sp(walk);
}

/* From Linux 6.11 the trampoline on x86-64 saves three registers around a system call, which puts the true
 * return address in the place of the first, the result. It then pops the other two, in instructions at these
 * offsets. */
static bool leave_finished_trampoline(struct walk *walk)
{
    static const uint8_t offsets_by_words_to_pop[] = {16, 15, 13};
    uint64_t address;

    for (size_t words = 0; words < ARRAY_LENGTH(offsets_by_words_to_pop); words++) {
        uint64_t slot = walk_sp(walk) + 8 * words;
        if (walk_pc(walk) - walk->snapshot->trampoline == offsets_by_words_to_pop[words] &&
            frame_memory_read(&walk->memory, slot, &address) &&
            address != walk_register(walk, walk->arch->result)) {
            registers_set(&walk->registers, REGISTER_PC, address);
            registers_set(&walk->registers, walk->arch->sp, slot + 8);
            return true;
        }
    }
    return false;
}

bool walk_leave_trampoline(struct walk *walk)
{
    enum { MOST_BYTES_PUSHED = 24 };
    const struct snapshot *snapshot = walk->snapshot;
    uint64_t pushed = walk->callee == CALLEE_NONE ? MOST_BYTES_PUSHED : 0;

    for (size_t i = 0; i < snapshot->displaced_count; i++) {
        if (snapshot->displaced[i].sp - walk_sp(walk) <= pushed) {
            registers_set(&walk->registers, REGISTER_PC,
                          snapshot->displaced[i].address & walk->arch->return_address_mask);
            registers_set(&walk->registers, walk->arch->sp, snapshot->displaced[i].sp);
            walk->callee = CALLEE_NATIVE;
            return true;
        }
    }
    if (!pushed || !leave_finished_trampoline(walk))
        return false;
    walk->callee = CALLEE_NATIVE;
    return true;
}
