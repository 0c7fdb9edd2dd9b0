/* What the x86-64 instructions that C1 and C2 emit are for. */
#include "arch/x86_64/encoding.h"

enum { HEAP_BASE = R12, THREAD = R15, REFERENCE_SHIFT = 3 };

/* How an instruction uses its two operands and the flags. */
enum {
    READS_REG = 1,
    WRITES_REG = 2,
    READS_RM = 4,
    WRITES_RM = 8,
    READS_FLAGS = 16,
    WRITES_FLAGS = 32,
    UPDATES_REG = READS_REG | WRITES_REG | READS_RM | WRITES_FLAGS,
    UPDATES_RM = READS_RM | WRITES_RM | WRITES_FLAGS,
};

static uint64_t bit_of(unsigned number)
{
    return number == REGISTER_NONE ? 0 : REGISTER_BIT(number);
}

static uint64_t address_registers(const struct encoding *e)
{
    return bit_of(e->base) | (e->has_index ? bit_of(e->index) : 0);
}

static enum access access_of(const struct encoding *e)
{
    if (e->base == RSP || e->base == THREAD)
        return e->base == RSP ? ACCESS_STACK : ACCESS_THREAD;
    return e->has_index && e->base != HEAP_BASE ? ACCESS_ELEMENT : access_at(e->displacement);
}

static void use(struct operation *operation, const struct encoding *e, enum operation_kind kind,
                unsigned uses)
{
    operation->kind = (uint8_t)kind;
    operation->reads = (uses & READS_REG ? bit_of(e->reg) : 0) | (uses & READS_RM ? bit_of(e->rm) : 0) |
                       (uses & READS_FLAGS ? bit_of(REGISTER_FLAGS) : 0) | address_registers(e);
    operation->writes = (uses & WRITES_REG ? bit_of(e->reg) : 0) | (uses & WRITES_RM ? bit_of(e->rm) : 0) |
                        (uses & WRITES_FLAGS ? bit_of(REGISTER_FLAGS) : 0);
    if (address_registers(e))
        operation->access = (uint8_t)access_of(e);
    if (operation->access && kind == OPERATION_COPY)
        operation->kind = uses & WRITES_RM ? OPERATION_STORE : OPERATION_LOAD;
}

/* The eight operations that share their forms: add, or, adc, sbb, and, sub, xor, cmp. */
static void describe_arithmetic(struct operation *operation, const struct encoding *e, unsigned which,
                                unsigned uses)
{
    enum { OR = 1, AND = 4, XOR = 6, CMP = 7 };

    if (which == CMP)
        use(operation, e, OPERATION_COMPARE, uses & ~(unsigned)(WRITES_REG | WRITES_RM));
    else if (which == XOR && e->reg == e->rm && uses & READS_REG)
        use(operation, e, OPERATION_CONSTANT, WRITES_REG | WRITES_FLAGS);
    else
        use(operation, e, which == OR || which == AND || which == XOR ? OPERATION_LOGIC : OPERATION_ADD,
            uses);
}

static void describe_group_f7(struct operation *operation, const struct encoding *e)
{
    enum { NOT = 2, NEG = 3 };
    unsigned which = e->reg & 7;

    if (which < NOT) {
        use(operation, e, OPERATION_COMPARE, READS_RM | WRITES_FLAGS);
    } else if (which <= NEG) {
        use(operation, e, which == NOT ? OPERATION_LOGIC : OPERATION_ADD, UPDATES_RM);
    } else {
        use(operation, e, OPERATION_MULTIPLY, READS_RM | WRITES_FLAGS);
        operation->reads |= bit_of(RAX);
        operation->writes |= bit_of(RAX) | bit_of(RDX);
    }
}

static void describe_group_ff(struct operation *operation, const struct encoding *e)
{
    enum { DEC = 1, CALL = 2, JMP = 4 };
    unsigned which = e->reg & 7;

    if (which <= DEC)
        use(operation, e, OPERATION_ADD, UPDATES_RM);
    else
        operation->flow = which == CALL ? FLOW_CALL : which == JMP ? FLOW_INDIRECT_JUMP : FLOW_NEXT;
}

static void describe_primary(struct operation *operation, struct encoding *e)
{
    switch (e->opcode) {
    case 0x00 ... 0x3d:
        if (e->opcode & 4) /* a short form with a constant */
            e->rm = RAX;
        describe_arithmetic(operation, e, e->opcode >> 3,
                            e->opcode & 4   ? UPDATES_RM
                            : e->opcode & 2 ? UPDATES_REG
                                            : UPDATES_RM | READS_REG);
        break;
    case 0x63:
    case 0x8a ... 0x8b:
        use(operation, e, OPERATION_COPY, READS_RM | WRITES_REG);
        break;
    case 0x69:
    case 0x6b:
        use(operation, e, OPERATION_MULTIPLY, READS_RM | WRITES_REG | WRITES_FLAGS);
        break;
    case 0x80 ... 0x83:
        describe_arithmetic(operation, e, e->reg & 7, UPDATES_RM);
        break;
    case 0x84 ... 0x85:
        use(operation, e, OPERATION_COMPARE, READS_REG | READS_RM | WRITES_FLAGS);
        break;
    case 0x86 ... 0x87:
        use(operation, e, OPERATION_ATOMIC, READS_REG | WRITES_REG);
        break;
    case 0x88 ... 0x89:
        use(operation, e, OPERATION_COPY, READS_REG | WRITES_RM);
        break;
    case 0x8d: /* lea */
        use(operation, e, e->base == HEAP_BASE ? OPERATION_COMPRESSION : OPERATION_ADD, WRITES_REG);
        operation->access = ACCESS_NONE;
        break;
    case 0x90:
        operation->kind = OPERATION_NOP;
        break;
    case 0xb8 ... 0xbf:
        e->rm = e->opcode_register;
        /* fall through */
    case 0xc6 ... 0xc7:
        use(operation, e, e->rm == REGISTER_NONE ? OPERATION_COPY : OPERATION_CONSTANT, WRITES_RM);
        operation->constant = (int32_t)e->immediate;
        break;
    case 0xc0 ... 0xc1:
    case 0xd0 ... 0xd3:
        use(operation, e,
            e->is_wide && e->immediate == REFERENCE_SHIFT ? OPERATION_COMPRESSION : OPERATION_SHIFT,
            UPDATES_RM);
        break;
    case 0xc3:
        operation->flow = FLOW_RETURN;
        break;
    case 0xcc:
    case 0xf4:
        operation->flow = FLOW_STOP;
        break;
    case 0xf6 ... 0xf7:
        describe_group_f7(operation, e);
        break;
    case 0xfe ... 0xff:
        describe_group_ff(operation, e);
        break;
    default:
        break;
    }
}

static void describe_secondary(struct operation *operation, const struct encoding *e)
{
    switch (e->opcode) {
    case 0x0b:
        operation->flow = FLOW_STOP;
        break;
    case 0x0d:
    case 0x18:
        operation->kind = OPERATION_PREFETCH;
        break;
    case 0x1f:
    case 0x77: /* vzeroupper */
        operation->kind = OPERATION_NOP;
        break;
    case 0x40 ... 0x4f:
        use(operation, e, OPERATION_SELECT, READS_REG | WRITES_REG | READS_RM | READS_FLAGS);
        break;
    case 0x6e: /* C2 spills to vector registers */
        use(operation, e, OPERATION_COPY, READS_RM);
        break;
    case 0x7e:
        use(operation, e, OPERATION_COPY, WRITES_RM);
        break;
    case 0x90 ... 0x9f:
        use(operation, e, OPERATION_SELECT, WRITES_RM | READS_FLAGS);
        break;
    case 0xaf:
        use(operation, e, OPERATION_MULTIPLY, UPDATES_REG);
        break;
    case 0xb6 ... 0xb7:
    case 0xbe ... 0xbf:
        use(operation, e, OPERATION_COPY, READS_RM | WRITES_REG);
        break;
    case 0xb8: /* popcnt, tzcnt, lzcnt */
    case 0xbc ... 0xbd:
        use(operation, e, OPERATION_LOGIC, READS_RM | WRITES_REG | WRITES_FLAGS);
        break;
    default:
        use(operation, e, OPERATION_VECTOR, 0);
    }
}

/* Branches, jumps and calls to a fixed address are most of what is described, and need no splitting. */
static bool describe_direct(const uint8_t *code, size_t size, uint64_t address, struct operation *operation)
{
    bool is_near_branch = size > 1 && code[0] == 0x0f && (code[1] & 0xf0) == 0x80;
    bool is_branch = is_near_branch || (code[0] & 0xf0) == 0x70;
    unsigned length = is_near_branch                 ? 6
                      : is_branch || code[0] == 0xeb ? 2
                      : (code[0] & 0xfe) == 0xe8     ? 5
                                                     : 0;
    int32_t distance;

    if (!length || length > size)
        return false;
    if (length == 2)
        distance = code[1] - (code[1] & 0x80) * 2;
    else
        memcpy(&distance, code + length - sizeof(distance), sizeof(distance));
    *operation = (struct operation){.target = address + length + (uint64_t)(int64_t)distance,
                                    .reads = is_branch ? bit_of(REGISTER_FLAGS) : 0,
                                    .length = (uint8_t)length};
    operation_set_flow(operation, is_branch ? FLOW_BRANCH : code[0] == 0xe8 ? FLOW_CALL : FLOW_JUMP);
    return true;
}

bool x86_64_describe(const uint8_t *code, size_t size, uint64_t address, struct operation *operation)
{
    enum { SHIFT_WITHOUT_FLAGS = 0xf7 };
    const uint64_t fixed = REGISTER_BIT(RSP) | REGISTER_BIT(HEAP_BASE) | REGISTER_BIT(THREAD);
    struct encoding e;

    if (size && describe_direct(code, size, address, operation))
        return true;
    if (!x86_64_split(code, size, &e))
        return false;
    *operation = (struct operation){.length = e.length};
    if (e.map == MAP_PRIMARY)
        describe_primary(operation, &e);
    else if (e.map == MAP_0F)
        describe_secondary(operation, &e);
    else if (e.map == MAP_0F38 && e.opcode == SHIFT_WITHOUT_FLAGS)
        use(operation, &e, OPERATION_SHIFT, READS_RM | WRITES_REG);
    else
        use(operation, &e, OPERATION_VECTOR, 0);

    if (e.is_locked)
        operation->kind = OPERATION_ATOMIC;
    if (operation->flow != FLOW_NEXT)
        operation_set_flow(operation, operation->flow);
    operation->reads &= ~fixed;
    operation->writes &= ~fixed;
    return true;
}
