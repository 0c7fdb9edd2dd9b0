#include <elf.h>

#include "arch/x86_64/x86_64.h"

static void load_registers(const uint64_t *saved, struct registers *registers)
{
    static const uint8_t order[] = {
        R15, R14, R13, R12, RBP,           RBX,         R11,           R10,           R9, R8, RAX,
        RCX, RDX, RSI, RDI, REGISTER_NONE, REGISTER_PC, REGISTER_NONE, REGISTER_NONE, RSP};

    registers->known = 0;
    for (size_t i = 0; i < sizeof(order); i++)
        if (order[i] != REGISTER_NONE)
            registers_set(registers, order[i], saved[i]);
}

static struct interpreter_slots interpreter_slots(int jdk)
{
    int mirror = jdk >= 9; /* a slot under the Method */
    return (struct interpreter_slots){.sender_sp = -1,
                                      .last_sp = -2,
                                      .method = -3,
                                      .pool_cache = -5 - mirror,
                                      .locals = -6 - mirror,
                                      .bcp = -7 - mirror,
                                      .lowest = -8 - mirror};
}

static uint8_t sender_sp_register(int jdk)
{
    (void)jdk;
    return R13;
}

/* The handler has returned, so sp points at the ucontext. */
static bool signal_return_rule(const uint8_t *code, size_t size, struct rule_builder *rule)
{
    static const uint8_t mov_rax_15_syscall[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
    static const uint8_t order[] = {R8,  R9,  R10, R11, R12, R13, R14, R15,        RDI,
                                    RSI, RBP, RBX, RDX, RAX, RCX, RSP, REGISTER_PC};
    enum { MCONTEXT_OFFSET = 40 };

    if (size < sizeof(mov_rax_15_syscall) ||
        memcmp(code, mov_rax_15_syscall, sizeof(mov_rax_15_syscall)) != 0)
        return false;
    for (size_t i = 0; i < sizeof(order); i++)
        rule_assign(rule, order[i],
                    expression_load(expression_plus(expression_of(RSP), MCONTEXT_OFFSET + 8 * (int64_t)i)));
    return true;
}

/* The callee's locals lie between its return address and the sender's sp. A method handle linker can leave
 * that sp one word lower (JDK-8302320). */
static bool accepts_sender_sp(uint64_t fp, uint64_t sender_sp)
{
    return sender_sp % 8 == 0 && sender_sp >= fp + 8;
}

static uint64_t uncolour(uint64_t reference)
{
    return reference >> (13 + __builtin_ctzll(reference >> 12 | 8));
}

/* The trap leaves pc behind the breakpoint's one byte, and the kernel then carries out a push by itself. The
 * alignment of sp tells whether that has happened. */
static void rewind_to_probe(struct registers *registers, uint64_t entry)
{
    uint64_t *sp = &registers->value[arch_x86_64.sp];

    if (registers->value[REGISTER_PC] - entry > 1)
        return;
    registers->value[REGISTER_PC] = entry;
    *sp += *sp % 16 ? 0 : 8;
}

const struct arch arch_x86_64 = {
    .name = "x86_64",
    .elf_machine = EM_X86_64,
    .sp = RSP,
    .fp = RBP,
    .link = REGISTER_NONE,
    .result = RAX,
    .system_call = {0x0f, 0x05},
    .system_call_size = 2,
    .thread_exit = {0xb0, 0x3c, 0x0f, 0x05},
    .thread_exit_size = 4,
    .callee_saved = REGISTER_BIT(RBX) | REGISTER_BIT(RBP) | REGISTER_BIT(R12) | REGISTER_BIT(R13) |
                    REGISTER_BIT(R14) | REGISTER_BIT(R15),
    .dwarf_number = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15},
    .java_thread = R15,
    .bcp = R13,
    .exception_pc = RDX,
    .trap_request = RSI,
    .call_wrapper_slot = -6,
    .interpreter_slots = interpreter_slots,
    .sender_sp_register = sender_sp_register,
    .load_registers = load_registers,
    .decode = x86_64_decode,
    .describe = x86_64_describe,
    .skim = x86_64_skim,
    .visit_references = x86_64_visit_references,
    .rewind_to_probe = rewind_to_probe,
    .signal_return_rule = signal_return_rule,
    .return_address_mask = UINT64_MAX,
    .accepts_sender_sp = accepts_sender_sp,
    .uncolour = uncolour,
};
