/* What the aarch64 instructions that C1 and C2 emit are for. */
#include "arch/aarch64/aarch64.h"

enum { HEAP_BASE = 27, THREAD = X28, ZERO = 31, REFERENCE_SHIFT = 3 };

/* Where an instruction keeps its registers. */
enum { RD = 0, RN = 5, RA = 10, RM = 16 };

static uint64_t register_at(uint32_t word, unsigned field)
{
    return REGISTER_BIT(bits(word, field, 5));
}

/* An instruction that sets the flags and drops its result is a comparison. */
static void set_flags(struct operation *operation, uint32_t word)
{
    operation->writes |= REGISTER_BIT(REGISTER_FLAGS);
    if (bits(word, RD, 5) == ZERO)
        operation->kind = OPERATION_COMPARE;
}

static void describe_wide_move(struct operation *operation, uint32_t word)
{
    enum { MOVN = 0, MOVK = 3 };
    uint32_t value = (uint32_t)((uint64_t)bits(word, 5, 16) << 16 * bits(word, 21, 2));

    operation->kind = OPERATION_CONSTANT;
    operation->reads = 0;
    if (bits(word, 29, 2) != MOVK)
        operation->constant = (int32_t)(bits(word, 29, 2) == MOVN ? ~value : value);
}

/* The 32-bit form of a bitmask: a run of ones in an element, rotated and repeated. */
static uint32_t logical_constant(uint32_t word)
{
    unsigned width = 32, ones = bits(word, 10, 6);

    while (width > 2 && ones & width)
        width /= 2;
    uint64_t element = (UINT64_C(2) << (ones & (width - 1))) - 1;
    for (; width < 64; width *= 2)
        element |= element << width;
    return (uint32_t)(element >> bits(word, 16, 5));
}

/* Whether a bitfield move is the 64-bit lsr or lsl that compresses or decompresses a reference. */
static bool is_reference_shift(uint32_t word, unsigned rotation, unsigned last_bit)
{
    return word >> 31 && ((rotation == REFERENCE_SHIFT && last_bit == 63) ||
                          (rotation == 64 - REFERENCE_SHIFT && last_bit == rotation - 1));
}

static void describe_with_constant(struct operation *operation, uint32_t word)
{
    enum { ADD = 2, LOGICAL = 4, WIDE_MOVE = 5, BITFIELD = 6, EXTRACT = 7 };
    unsigned rotation = bits(word, 16, 6), last_bit = bits(word, 10, 6);

    operation->reads = register_at(word, RN);
    operation->writes = register_at(word, RD);
    switch (bits(word, 23, 3)) {
    case ADD:
        operation->kind = OPERATION_ADD;
        if (bits(word, 29, 1))
            set_flags(operation, word);
        break;
    case LOGICAL:
        operation->kind = bits(word, RN, 5) == ZERO ? OPERATION_CONSTANT : OPERATION_LOGIC;
        operation->constant = word >> 31 ? 0 : (int32_t)logical_constant(word);
        if (bits(word, 29, 2) == 3)
            set_flags(operation, word);
        break;
    case WIDE_MOVE:
        describe_wide_move(operation, word);
        break;
    case BITFIELD:
        operation->kind = !rotation                                      ? OPERATION_COPY /* extends a sign */
                          : is_reference_shift(word, rotation, last_bit) ? OPERATION_COMPRESSION
                                                                         : OPERATION_SHIFT;
        break;
    case EXTRACT:
        operation->kind = OPERATION_SHIFT;
        break;
    default: /* adr */
        operation->kind = OPERATION_CONSTANT;
        operation->reads = 0;
    }
}

static void describe_with_registers(struct operation *operation, uint32_t word)
{
    operation->reads = register_at(word, RN) | register_at(word, RM);
    operation->writes = register_at(word, RD);
    if ((word & 0x1f000000) == 0x0a000000) {
        bool is_move = (word & 0x7fe0ffe0) == 0x2a0003e0;
        operation->kind = !is_move                    ? OPERATION_LOGIC
                          : bits(word, RM, 5) == ZERO ? OPERATION_CONSTANT
                                                      : OPERATION_COPY;
        if (bits(word, 29, 2) == 3)
            set_flags(operation, word);
    } else if ((word & 0x1f000000) == 0x0b000000) {
        operation->kind = operation->reads & REGISTER_BIT(HEAP_BASE) ? OPERATION_COMPRESSION : OPERATION_ADD;
        if (bits(word, 29, 1))
            set_flags(operation, word);
    } else if ((word & 0x1f000000) == 0x1b000000) {
        operation->kind = OPERATION_MULTIPLY;
        operation->reads |= register_at(word, RA);
    } else if ((word & 0x1fe00000) == 0x1a800000) {
        operation->kind = OPERATION_SELECT;
        operation->reads |= REGISTER_BIT(REGISTER_FLAGS);
    } else if ((word & 0x1fe00000) == 0x1a400000) { /* ccmp */
        operation->kind = OPERATION_COMPARE;
        operation->reads = register_at(word, RN) | REGISTER_BIT(REGISTER_FLAGS);
        operation->writes = REGISTER_BIT(REGISTER_FLAGS);
    } else if ((word & 0x5fe00000) == 0x1ac00000) {
        operation->kind = bits(word, 13, 1) ? OPERATION_SHIFT : OPERATION_MULTIPLY;
    } else { /* clz, rev and the like */
        operation->kind = OPERATION_LOGIC;
        operation->reads = register_at(word, RN);
    }
}

static void describe_memory_access(struct operation *operation, uint32_t word)
{
    bool is_single = (word & 0x38000000) == 0x38000000, is_pair = (word & 0x38000000) == 0x28000000;
    bool is_general = !bits(word, 26, 1),
         is_load = is_single && is_general ? bits(word, 22, 2) : bits(word, 22, 1);
    bool has_index = is_single && !bits(word, 24, 1) && bits(word, 21, 1);
    unsigned base = bits(word, RN, 5);
    uint64_t values = is_general ? register_at(word, RD) | (is_pair ? register_at(word, RA) : 0) : 0;
    int64_t offset = is_pair             ? signed_bits(word, 15, 7) * (word >> 31 ? 8 : 4)
                     : !is_single        ? -1
                     : bits(word, 24, 1) ? (int64_t)bits(word, 10, 12) << bits(word, 30, 2)
                                         : signed_bits(word, 12, 9);

    if ((word & 0x3b000000) == 0x18000000) { /* a literal */
        operation->kind = OPERATION_CONSTANT;
        operation->writes = values;
        return;
    }
    if (is_single && is_general && bits(word, 30, 2) == 3 && bits(word, 22, 2) == 2 && !has_index) {
        operation->kind = OPERATION_PREFETCH;
        return;
    }
    bool is_exclusive = (word & 0x3f000000) == 0x08000000 && (!bits(word, 23, 1) || bits(word, 21, 1));
    operation->kind = is_exclusive || (has_index && !bits(word, 10, 2)) ? OPERATION_ATOMIC
                      : is_load                                         ? OPERATION_LOAD
                                                                        : OPERATION_STORE;
    operation->access = base == SP       ? ACCESS_STACK
                        : base == THREAD ? ACCESS_THREAD
                        : has_index      ? ACCESS_ELEMENT
                                         : (uint8_t)access_at(offset);
    operation->reads = REGISTER_BIT(base) | (has_index ? register_at(word, RM) : 0) | (is_load ? 0 : values);
    operation->writes = is_load ? values : 0;
}

static void describe_control(struct operation *operation, const struct instruction *instruction,
                             uint32_t word)
{
    if (instruction->flow == FLOW_NEXT) {
        operation->kind =
            (word & 0xfffff01f) == 0xd503301f ? OPERATION_ATOMIC /* a barrier */ : OPERATION_NOP;
        return;
    }
    operation_set_flow(operation, instruction->flow);
    operation->target = instruction->target;
    if (instruction->flow == FLOW_BRANCH)
        operation->reads = bits(word, 29, 1) ? register_at(word, RD) : REGISTER_BIT(REGISTER_FLAGS);
}

bool aarch64_describe(const uint8_t *code, size_t size, uint64_t address, struct operation *operation)
{
    const uint64_t fixed = REGISTER_BIT(SP) | REGISTER_BIT(HEAP_BASE) | REGISTER_BIT(THREAD);
    struct instruction instruction;
    uint32_t word;

    if (!aarch64_decode(code, size, address, &instruction))
        return false;
    memcpy(&word, code, sizeof(word));
    *operation = (struct operation){.length = instruction.length};

    unsigned group = bits(word, 25, 4);
    if (instruction.flow != FLOW_NEXT || (group & 14) == 10)
        describe_control(operation, &instruction, word);
    else if ((group & 14) == 8)
        describe_with_constant(operation, word);
    else if ((group & 5) == 4)
        describe_memory_access(operation, word);
    else if ((group & 7) == 5)
        describe_with_registers(operation, word);
    else
        operation->kind = OPERATION_VECTOR;
    operation->reads &= ~fixed;
    operation->writes &= ~fixed;
    return true;
}

size_t aarch64_skim(const uint8_t *code, size_t size, size_t wanted)
{
    uint32_t word;
    size_t at = 0;

    for (; at < wanted && at + sizeof(word) <= size; at += sizeof(word)) {
        memcpy(&word, code + at, sizeof(word));
        unsigned group = bits(word, 25, 4);
        if (!group || (group & 14) == 10 || ((group & 14) == 8 && bits(word, RD, 5) == X1))
            break;
    }
    return at;
}
