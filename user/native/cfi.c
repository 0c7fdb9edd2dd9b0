#include "native/cfi.h"

#include <dwarf.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory_limit.h"

/* libdw's frame has a slot for each register up to the highest that an entry names, and it copies the frame
 * as often as the entry asks. Real ones take 2 KiB and some microseconds. */
enum { MAX_LOOKUP_MEMORY = 256 << 20, MAX_FRAME_SIZE = 16 << 10, MAX_LOOKUP_MS = 5 };

static struct expression dwarf_register(const struct arch *arch, Dwarf_Word dwarf_number)
{
    for (unsigned number = 0; number < REGISTER_PC; number++)
        if (arch->dwarf_number[number] == dwarf_number)
            return expression_of(number);
    return expression_of(BASE_UNKNOWN);
}

/* Understands a base followed by additions and loads, which is all that compilers and assembly macros write
 * outside the PLT. */
static struct expression translate(const struct arch *arch, const Dwarf_Op *ops, size_t count,
                                   struct expression cfa)
{
    struct expression value = expression_of(BASE_UNKNOWN);

    for (size_t i = 0; i < count; i++) {
        const Dwarf_Op *op = &ops[i];
        if (op->atom == DW_OP_call_frame_cfa && !i)
            value = cfa;
        else if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx)
            value = expression_plus(dwarf_register(arch, op->number), (int64_t)op->number2);
        else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
            value = expression_plus(dwarf_register(arch, op->atom - DW_OP_breg0), (int64_t)op->number);
        else if (op->atom == DW_OP_plus_uconst)
            value = expression_plus(value, (int64_t)op->number);
        else if (op->atom == DW_OP_deref)
            value = expression_load(value);
        else if (op->atom != DW_OP_stack_value)
            return expression_of(BASE_UNKNOWN);
    }
    return value;
}

enum saved { SAVED_NOWHERE, SAVED_IN_PLACE, SAVED_ELSEWHERE };

static enum saved find_saved(const struct arch *arch, Dwarf_Frame *frame, int dwarf_number,
                             struct expression cfa, struct expression *value)
{
    Dwarf_Op storage[3], *ops;
    size_t count;

    *value = expression_of(BASE_UNKNOWN);
    if (dwarf_frame_register(frame, dwarf_number, storage, &ops, &count))
        return SAVED_ELSEWHERE;
    if (!count)
        return ops ? SAVED_NOWHERE : SAVED_IN_PLACE;
    *value = translate(arch, ops, count, cfa);
    if (ops[count - 1].atom != DW_OP_stack_value && ops[count - 1].atom != DW_OP_regx)
        *value = expression_load(*value);
    return SAVED_ELSEWHERE;
}

static enum native_unwind make_rule(const struct arch *arch, Dwarf_Frame *frame, struct rule_builder *rule)
{
    struct expression value;
    bool is_signal_frame;
    int return_column = dwarf_frame_info(frame, NULL, NULL, &is_signal_frame);
    Dwarf_Op *ops;
    size_t count;

    if (return_column < 0 || is_signal_frame || dwarf_frame_cfa(frame, &ops, &count))
        return UNWIND_UNKNOWN;
    struct expression cfa = translate(arch, ops, count, expression_of(BASE_UNKNOWN));

    enum saved saved = find_saved(arch, frame, return_column, cfa, &value);
    if (saved == SAVED_NOWHERE)
        return UNWIND_ROOT;
    if (saved == SAVED_IN_PLACE)
        value = dwarf_register(arch, (Dwarf_Word)return_column);
    if (!expression_is_known(cfa) || !expression_is_known(value))
        return UNWIND_UNKNOWN;

    rule->kept = rule->count = 0;
    rule_assign(rule, REGISTER_PC, value);
    rule_assign(rule, arch->sp, cfa);
    /* libdw calls some registers that the table does not mention undefined. The ABI says they are
     * preserved. */
    for_each_register (number, arch->callee_saved) {
        saved = find_saved(arch, frame, arch->dwarf_number[number], cfa, &value);
        rule_assign(rule, (unsigned)number,
                    saved == SAVED_ELSEWHERE ? value : expression_of((unsigned)number));
    }
    return UNWIND_BY_RULE;
}

/* Returns false if it cost too much. Only an exact measurement tells that from a busy machine. */
static bool look_up(Dwarf_CFI *cfi, uint64_t address, bool is_exact, Dwarf_Frame **frame)
{
    clockid_t clock = is_exact ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC;
    uint64_t start = clock_read(clock);

    errno = 0;
    memory_limit_begin(MAX_LOOKUP_MEMORY);
    if (dwarf_cfi_addrframe(cfi, address, frame))
        *frame = NULL;
    memory_limit_end();
    bool is_cheap = (*frame ? malloc_usable_size(*frame) <= MAX_FRAME_SIZE : errno != ENOMEM) &&
                    clock_read(clock) - start <= MAX_LOOKUP_MS * MILLISECOND;
    if (!is_cheap)
        free(*frame);
    return is_cheap;
}

enum native_unwind cfi_find_rule(const struct arch *arch, Dwarf_CFI **cfi, uint64_t address,
                                 struct rule_builder *rule)
{
    enum { ATTEMPTS = 3 };
    Dwarf_Frame *frame;

    for (int attempt = 0; *cfi && attempt < ATTEMPTS; attempt++) {
        if (!look_up(*cfi, address, attempt > 0, &frame))
            continue;
        enum native_unwind unwind = frame ? make_rule(arch, frame, rule) : UNWIND_UNKNOWN;
        free(frame);
        return unwind;
    }
    *cfi = NULL;
    return UNWIND_UNKNOWN;
}
