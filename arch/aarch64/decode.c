/* What aarch64 instructions do to pointers. Signing and authenticating leave a register as it is: signatures
 * are stripped when a return address is used. */
#include "arch/aarch64/aarch64.h"

/* Number 31 is sp in addresses and a few sums, and the zero register everywhere else. */
static unsigned or_zero(unsigned number)
{
    return number == SP ? REGISTER_NONE : number;
}

static void clobber(struct instruction *instruction, unsigned number)
{
    if (number != REGISTER_NONE)
        instruction->clobbered |= REGISTER_BIT(number);
}

static void go_to(struct instruction *instruction, enum flow flow, uint64_t address, int64_t words)
{
    instruction->flow = (uint8_t)flow;
    instruction->target = address + (uint64_t)words * 4;
}

static void decode_branch_to_register(struct instruction *instruction, uint32_t word)
{
    enum { BR, BLR, RET };
    unsigned operation = bits(word, 21, 3), target = bits(word, 5, 5);

    instruction->flow = operation == BR    ? FLOW_INDIRECT_JUMP
                        : operation == BLR ? FLOW_CALL
                        : operation == RET ? FLOW_RETURN
                                           : FLOW_STOP;
    instruction->target_register = (uint8_t)(target == SP ? X30 : target); /* retaa, retab */
}

static void decode_branch(struct instruction *instruction, uint32_t word, uint64_t address)
{
    if ((word & 0x7c000000) == 0x14000000)
        go_to(instruction, word >> 31 ? FLOW_CALL : FLOW_JUMP, address, signed_bits(word, 0, 26));
    else if ((word & 0x7e000000) == 0x34000000) /* cbz, cbnz */
        go_to(instruction, FLOW_BRANCH, address, signed_bits(word, 5, 19));
    else if ((word & 0x7e000000) == 0x36000000) /* tbz, tbnz */
        go_to(instruction, FLOW_BRANCH, address, signed_bits(word, 5, 14));
    else if ((word & 0xff000000) == 0x54000000)
        go_to(instruction, bits(word, 1, 3) == 7 ? FLOW_JUMP : FLOW_BRANCH, address,
              signed_bits(word, 5, 19));
    else if ((word & 0xfe000000) == 0xd6000000)
        decode_branch_to_register(instruction, word);
    else if ((word & 0xff000000) == 0xd4000000 && (word & 0xffe0001f) != 0xd4000001) /* traps, but not svc */
        instruction->flow = FLOW_STOP;
    else if ((word & 0xffe00000) == 0xd5200000) /* mrs */
        clobber(instruction, or_zero(bits(word, 0, 5)));

    if (instruction->flow == FLOW_CALL)
        clobber(instruction, X30);
}

static void decode_with_constant(struct instruction *instruction, uint32_t word)
{
    enum { ADD_OR_SUBTRACT = 2, LOGICAL = 4 };
    unsigned group = bits(word, 23, 3), to = bits(word, 0, 5);
    bool is_wide = word >> 31;

    if (group == ADD_OR_SUBTRACT) {
        int64_t amount = (int64_t)bits(word, 10, 12) << 12 * bits(word, 22, 1);
        to = bits(word, 29, 1) ? or_zero(to) : to;
        if (is_wide && to != REGISTER_NONE)
            instruction_add(instruction, EFFECT_MOVE, to, bits(word, 5, 5),
                            bits(word, 30, 1) ? -amount : amount);
        else
            clobber(instruction, to);
    } else {
        clobber(instruction, group == LOGICAL && bits(word, 29, 2) != 3 ? to : or_zero(to));
    }
}

static void decode_with_registers(struct instruction *instruction, uint32_t word)
{
    unsigned to = bits(word, 0, 5);

    if ((word & 0xffe0ffe0) == 0xaa0003e0 && to != SP) /* mov */
        instruction_add(instruction, EFFECT_MOVE, to, or_zero(bits(word, 16, 5)), 0);
    else if ((word & 0x3fe00000) == 0x0b200000) /* add or sub with an extended register, which may write sp */
        clobber(instruction, to);
    else if ((word & 0x1fe00000) != 0x1a400000 && (word & 0xffff0000) != 0xdac10000) /* ccmp; pac and aut */
        clobber(instruction, or_zero(to));
}

struct transfer {
    unsigned registers[2], count;
    unsigned base;
    int64_t offset;
    bool is_load;
    bool is_word;    /* moves whole general registers */
    bool is_general; /* not vector registers */
    bool adds_before, adds_after;
};

static void add_transfer(struct instruction *instruction, const struct transfer *transfer)
{
    int64_t offset = transfer->adds_after ? 0 : transfer->offset;
    /* A pair may load its own base register: that load comes last. */
    bool backwards = transfer->count == 2 && transfer->registers[0] == transfer->base;

    for (unsigned step = 0; step < transfer->count && transfer->is_general; step++) {
        unsigned i = backwards ? 1 - step : step, number = or_zero(transfer->registers[i]);
        if (transfer->is_word && !transfer->is_load)
            instruction_add(instruction, EFFECT_STORE, transfer->base, number, offset + 8 * (int64_t)i);
        else if (transfer->is_word && number != REGISTER_NONE)
            instruction_add(instruction, EFFECT_LOAD, number, transfer->base, offset + 8 * (int64_t)i);
        else if (transfer->is_load)
            clobber(instruction, number);
    }
    if (transfer->adds_before || transfer->adds_after)
        instruction_add(instruction, EFFECT_MOVE, transfer->base, transfer->base, transfer->offset);
}

static void decode_pair(struct instruction *instruction, uint32_t word, struct transfer *transfer)
{
    unsigned size = bits(word, 30, 2), mode = bits(word, 23, 2);

    transfer->registers[transfer->count++] = bits(word, 10, 5);
    transfer->offset = signed_bits(word, 15, 7) * (4 << (transfer->is_general ? size >> 1 : size));
    transfer->is_load = bits(word, 22, 1);
    transfer->is_word = size == 2;
    transfer->adds_after = mode == 1;
    transfer->adds_before = mode == 3;
    add_transfer(instruction, transfer);
}

static void decode_single(struct instruction *instruction, uint32_t word, struct transfer *transfer)
{
    unsigned size = bits(word, 30, 2), operation = bits(word, 22, 2), mode = bits(word, 10, 2);
    unsigned number = or_zero(transfer->registers[0]);

    if (transfer->is_general && size == 3 && operation == 2) /* prfm */
        return;
    transfer->is_load = operation != 0;
    transfer->is_word = size == 3;
    instruction->is_poll = (word & 0xffc0001f) == 0xb940001f; /* ldr wzr */
    if (bits(word, 24, 1)) {
        transfer->offset = (int64_t)bits(word, 10, 12) << size;
    } else if (!bits(word, 21, 1)) {
        transfer->offset = signed_bits(word, 12, 9);
        transfer->adds_after = mode == 1;
        transfer->adds_before = mode == 3;
    } else { /* an indexed or an atomic access */
        if (transfer->is_general && mode == 2 && transfer->is_load && transfer->is_word &&
            number != REGISTER_NONE)
            instruction_add(instruction, EFFECT_LOAD_TABLE, number, REGISTER_NONE, 0);
        else if (transfer->is_general && (transfer->is_load || mode == 0))
            clobber(instruction, number);
        return;
    }
    add_transfer(instruction, transfer);
}

/* ld1 to ld4 and their stores, as HotSpot uses them to push and pop vector registers. */
static void decode_vector_list(struct instruction *instruction, uint32_t word, unsigned base)
{
    static const uint8_t register_count[16] = {
        [0] = 4, [2] = 4, [4] = 3, [6] = 3, [7] = 1, [8] = 2, [10] = 2};

    if (bits(word, 16, 5) != SP || bits(word, 24, 1))
        clobber(instruction, base);
    else
        instruction_add(instruction, EFFECT_MOVE, base, base,
                        register_count[bits(word, 12, 4)] * (8L << bits(word, 30, 1)));
}

static void decode_memory_access(struct instruction *instruction, uint32_t word)
{
    struct transfer transfer = {.registers = {bits(word, 0, 5)},
                                .count = 1,
                                .base = bits(word, 5, 5),
                                .is_general = !bits(word, 26, 1)};

    if ((word & 0x38000000) == 0x28000000)
        decode_pair(instruction, word, &transfer);
    else if ((word & 0x38000000) == 0x38000000)
        decode_single(instruction, word, &transfer);
    else if ((word & 0xbe800000) == 0x0c800000)
        decode_vector_list(instruction, word, transfer.base);
    else if (transfer.is_general && (bits(word, 22, 1) || (word & 0x3b000000) == 0x18000000))
        clobber(instruction, or_zero(transfer.registers[0])); /* acquiring, exclusive and literal loads */
}

bool aarch64_decode(const uint8_t *code, size_t size, uint64_t address, struct instruction *instruction)
{
    uint32_t word;

    if (size < sizeof(word) || address % sizeof(word))
        return false;
    memcpy(&word, code, sizeof(word));
    *instruction = (struct instruction){.length = sizeof(word), .target_register = REGISTER_NONE};

    unsigned group = bits(word, 25, 4);
    if (group == 0 && !(word >> 31))
        instruction->flow = FLOW_STOP;
    else if ((group & 14) == 8)
        decode_with_constant(instruction, word);
    else if ((group & 14) == 10)
        decode_branch(instruction, word, address);
    else if ((group & 5) == 4)
        decode_memory_access(instruction, word);
    else if ((group & 7) == 5)
        decode_with_registers(instruction, word);
    else if ((word & 0xffa0f800) == 0x04205000) /* addvl, addpl */
        clobber(instruction, bits(word, 0, 5));
    else if ((word & 0xfffffc00) == 0x9e660000) /* fmov from a vector register */
        clobber(instruction, or_zero(bits(word, 0, 5)));
    return true;
}

static bool is_adr_into(uint32_t word, unsigned number)
{
    return (word & 0x9f000000) == 0x10000000 && bits(word, 0, 5) == number;
}

/* An unrolled loop is entered at an address that is worked out from an adr. */
bool aarch64_is_jump_into_following_code(const uint8_t code[JUMP_CONTEXT_SIZE])
{
    uint32_t words[JUMP_CONTEXT_SIZE / 4];
    const size_t last = JUMP_CONTEXT_SIZE / 4 - 1;

    memcpy(words, code, sizeof(words));
    for (size_t i = 0; i < last; i++)
        if (is_adr_into(words[i], bits(words[last], 5, 5)) &&
            signed_bits(words[i], 5, 19) > (int64_t)(last - i))
            return true;
    return false;
}
