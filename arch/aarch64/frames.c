#include <elf.h>

#include "arch/aarch64/aarch64.h"

/* The kernel saves x0 to x30, sp and pc in that order, for an interrupt and for a signal. */
static void load_registers(const uint64_t *saved, struct registers *registers)
{
    registers->known = 0;
    for (unsigned number = 0; number <= REGISTER_PC; number++)
        registers_set(registers, number, saved[number]);
}

static struct interpreter_slots interpreter_slots(int jdk)
{
    int mirror = jdk >= 9 ? 2 : 0; /* with the word that keeps sp aligned */
    return (struct interpreter_slots){.sender_sp = -1,
                                      .last_sp = -2,
                                      .method = -3,
                                      .pool_cache = -5 - mirror,
                                      .locals = -6 - mirror,
                                      .bcp = -7 - mirror,
                                      .lowest = -8 - mirror};
}

/* The register changed with JDK-8288971. */
static uint8_t sender_sp_register(int jdk)
{
    return jdk >= 20 ? X19 : X13;
}

/* sp points at a siginfo, which a ucontext follows. */
static bool signal_return_rule(const uint8_t *code, size_t size, struct rule_builder *rule)
{
    static const uint8_t mov_x8_139_svc[] = {0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4};
    enum { REGISTERS_OFFSET = 128 + 176 + 8 };

    if (size < sizeof(mov_x8_139_svc) || memcmp(code, mov_x8_139_svc, sizeof(mov_x8_139_svc)) != 0)
        return false;
    for (unsigned number = 0; number <= REGISTER_PC; number++)
        rule_assign(
            rule, number,
            expression_load(expression_plus(expression_of(SP), REGISTERS_OFFSET + 8 * (int64_t)number)));
    return true;
}

/* An interpreted callee moves sp up over the unused part of its caller's expression stack, so the sender's sp
 * can lie on either side of fp. In a frame that deoptimization has built, it is only aligned to a word. */
static bool accepts_sender_sp(uint64_t fp, uint64_t sender_sp)
{
    enum { LARGEST_EXPRESSION_STACK = 8 << 16 };
    return fp % 16 == 0 && sender_sp % 8 == 0 && sender_sp + LARGEST_EXPRESSION_STACK >= fp;
}

static uint64_t uncolour(uint64_t reference)
{
    return reference >> 16;
}

const struct arch arch_aarch64 = {
    .name = "aarch64",
    .elf_machine = EM_AARCH64,
    .sp = SP,
    .fp = X29,
    .link = X30,
    .result = X0,
    .system_call = {0x01, 0x00, 0x00, 0xd4},
    .system_call_size = 4,
    .thread_exit = {0xa8, 0x0b, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4},
    .thread_exit_size = 8,
    .callee_saved = REGISTER_BIT(X30) - REGISTER_BIT(X19),
    .dwarf_number = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                     16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31},
    .java_thread = X28,
    .bcp = X22,
    .exception_pc = X3,
    .trap_request = X1,
    .call_wrapper_slot = -8,
    .interpreter_slots = interpreter_slots,
    .sender_sp_register = sender_sp_register,
    .load_registers = load_registers,
    .decode = aarch64_decode,
    .describe = aarch64_describe,
    .skim = aarch64_skim,
    .visit_references = aarch64_visit_references,
    .is_jump_into_following_code = aarch64_is_jump_into_following_code,
    .signal_return_rule = signal_return_rule,
    /* Linux maps nothing above 48 bits unless asked to, and signatures lie above the address. */
    .return_address_mask = (UINT64_C(1) << 48) - 1,
    .accepts_sender_sp = accepts_sender_sp,
    .uncolour = uncolour,
};
