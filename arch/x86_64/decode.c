/* What x86-64 instructions do to pointers. Moves, pushes, pops and constant additions are exact. Of the other
 * instructions the common ones are known to destroy their destination; missing one is harmless, because code
 * never returns through a register that it has destroyed. */
#include "arch/x86_64/encoding.h"

static void clobber(struct instruction *instruction, unsigned number)
{
    if (number != REGISTER_NONE)
        instruction->clobbered |= REGISTER_BIT(number);
}

/* Without REX, byte registers 4 to 7 are the second bytes of registers 0 to 3. */
static void clobber_sized(struct instruction *instruction, const struct encoding *e, unsigned number,
                          bool is_byte)
{
    clobber(instruction, is_byte && !e->has_rex && number < 8 ? number & 3 : number);
}

static bool has_plain_address(const struct encoding *e)
{
    return e->base != REGISTER_NONE && !e->has_index && !e->has_segment;
}

static void read_rm(struct instruction *instruction, const struct encoding *e, unsigned to)
{
    if (e->rm != REGISTER_NONE)
        instruction_add(instruction, EFFECT_MOVE, to, e->rm, 0);
    else if (e->has_index)
        instruction_add(instruction, EFFECT_LOAD_TABLE, to, REGISTER_NONE, 0);
    else
        instruction_add(instruction, EFFECT_LOAD, to, has_plain_address(e) ? e->base : REGISTER_NONE,
                        e->displacement);
}

static void write_rm(struct instruction *instruction, const struct encoding *e, unsigned from)
{
    if (e->rm != REGISTER_NONE)
        instruction_add(instruction, EFFECT_MOVE, e->rm, from, 0);
    else if (has_plain_address(e))
        instruction_add(instruction, EFFECT_STORE, e->base, from, e->displacement);
}

static void push(struct instruction *instruction, unsigned from)
{
    instruction_add(instruction, EFFECT_STORE, RSP, from, -8);
    instruction_add(instruction, EFFECT_MOVE, RSP, RSP, -8);
}

static void pop(struct instruction *instruction, unsigned to)
{
    instruction_add(instruction, EFFECT_LOAD, to, RSP, 0);
    if (to != RSP)
        instruction_add(instruction, EFFECT_MOVE, RSP, RSP, 8);
}

static void leave_through_scratch(struct instruction *instruction, enum flow flow)
{
    instruction->flow = (uint8_t)flow;
    instruction->target_register = REGISTER_SCRATCH;
}

static void decode_arithmetic_with_constant(struct instruction *instruction, const struct encoding *e)
{
    enum { ADD = 0, SUB = 5, CMP = 7 };
    unsigned operation = e->reg & 7;

    if (operation == CMP || e->rm == REGISTER_NONE)
        return;
    if (e->is_wide && e->opcode != 0x80 && (operation == ADD || operation == SUB))
        instruction_add(instruction, EFFECT_MOVE, e->rm, e->rm,
                        operation == ADD ? e->immediate : -e->immediate);
    else
        clobber_sized(instruction, e, e->rm, e->opcode == 0x80);
}

static void decode_group_ff(struct instruction *instruction, const struct encoding *e)
{
    enum { INC, DEC, CALL, FAR_CALL, JMP, FAR_JMP, PUSH };

    switch (e->reg & 7) {
    case INC:
    case DEC:
        clobber(instruction, e->rm);
        break;
    case CALL:
        instruction->flow = FLOW_CALL;
        break;
    case JMP:
        read_rm(instruction, e, REGISTER_SCRATCH);
        leave_through_scratch(instruction, FLOW_INDIRECT_JUMP);
        break;
    case PUSH:
        read_rm(instruction, e, REGISTER_SCRATCH);
        push(instruction, REGISTER_SCRATCH);
        break;
    default:
        instruction->flow = FLOW_STOP;
    }
}

static void decode_move(struct instruction *instruction, const struct encoding *e)
{
    if (!e->is_wide) {
        clobber(instruction, e->opcode == 0x89 || e->opcode == 0xc7 ? e->rm : e->reg);
    } else if (e->opcode == 0x87) {
        read_rm(instruction, e, REGISTER_SCRATCH);
        write_rm(instruction, e, e->reg);
        instruction_add(instruction, EFFECT_MOVE, e->reg, REGISTER_SCRATCH, 0);
    } else if (e->opcode == 0x8b) {
        read_rm(instruction, e, e->reg);
    } else if (e->opcode != 0x8d) {
        write_rm(instruction, e, e->opcode == 0x89 ? e->reg : REGISTER_NONE);
    } else if (has_plain_address(e)) {
        instruction_add(instruction, EFFECT_MOVE, e->reg, e->base, e->displacement);
    } else {
        clobber(instruction, e->reg);
    }
}

static void decode_primary(struct instruction *instruction, const struct encoding *e)
{
    bool is_byte = !(e->opcode & 1);

    switch (e->opcode) {
    case 0x00 ... 0x35: /* arithmetic; the low bits pick the destination */
        clobber_sized(instruction, e, e->opcode & 4 ? RAX : e->opcode & 2 ? e->reg : e->rm, is_byte);
        break;
    case 0x50 ... 0x57:
        push(instruction, e->opcode_register);
        break;
    case 0x58 ... 0x5f:
        pop(instruction, e->opcode_register);
        break;
    case 0x63: /* movsxd */
    case 0x69: /* imul */
    case 0x6b:
        clobber(instruction, e->reg);
        break;
    case 0x68: /* push a constant, or the flags */
    case 0x6a:
    case 0x9c:
        push(instruction, REGISTER_NONE);
        break;
    case 0x70 ... 0x7f:
    case 0xe0 ... 0xe3:
        instruction->flow = FLOW_BRANCH;
        break;
    case 0x80 ... 0x83:
        decode_arithmetic_with_constant(instruction, e);
        break;
    case 0x85: /* test */
        instruction->is_poll = e->reg == RAX && e->rm == REGISTER_NONE && !e->has_index;
        break;
    case 0x87:
    case 0x89:
    case 0x8b:
    case 0x8d:
    case 0xc7:
        decode_move(instruction, e);
        break;
    case 0x8f:
        pop(instruction, REGISTER_SCRATCH);
        write_rm(instruction, e, REGISTER_SCRATCH);
        break;
    case 0x9d: /* popf */
        pop(instruction, REGISTER_SCRATCH);
        break;
    case 0xb8 ... 0xbf:
        clobber(instruction, e->opcode_register);
        break;
    case 0xc0 ... 0xc1: /* shifts */
    case 0xd0 ... 0xd3:
        clobber_sized(instruction, e, e->rm, is_byte);
        break;
    case 0xc3:
        pop(instruction, REGISTER_SCRATCH);
        leave_through_scratch(instruction, FLOW_RETURN);
        break;
    case 0xc9: /* leave */
        instruction_add(instruction, EFFECT_MOVE, RSP, RBP, 0);
        pop(instruction, RBP);
        break;
    case 0xe8:
        instruction->flow = FLOW_CALL;
        break;
    case 0xe9:
    case 0xeb:
        instruction->flow = FLOW_JUMP;
        break;
    case 0xc2: /* returns that no compiler emits, enter, traps and hlt */
    case 0xc8:
    case 0xca ... 0xcf:
    case 0xf1:
    case 0xf4:
        instruction->flow = FLOW_STOP;
        break;
    case 0xff:
        decode_group_ff(instruction, e);
        break;
    default:
        break;
    }
}

static void decode_secondary(struct instruction *instruction, const struct encoding *e)
{
    switch (e->opcode) {
    case 0x0b: /* ud2 */
        instruction->flow = FLOW_STOP;
        break;
    case 0x80 ... 0x8f:
        instruction->flow = FLOW_BRANCH;
        break;
    case 0x40 ... 0x4f: /* cmov, imul, movzx, movsx */
    case 0xaf:
    case 0xb6 ... 0xb7:
    case 0xbe ... 0xbf:
        clobber(instruction, e->reg);
        break;
    default:
        break;
    }
}

bool x86_64_decode(const uint8_t *code, size_t size, uint64_t address, struct instruction *instruction)
{
    struct encoding e;

    if (!x86_64_split(code, size, &e))
        return false;
    *instruction = (struct instruction){.length = e.length, .target_register = REGISTER_NONE};
    if (e.map == MAP_PRIMARY)
        decode_primary(instruction, &e);
    else if (e.map == MAP_0F && !e.is_vector)
        decode_secondary(instruction, &e);
    else if (e.map == MAP_0F && e.opcode == 0x7e && e.is_wide) /* movq from a vector register */
        clobber(instruction, e.rm);

    if (instruction->flow != FLOW_NEXT && (e.map != MAP_PRIMARY || e.opcode != 0xff))
        instruction->target = address + e.length + (uint64_t)e.immediate;
    /* A call to the next instruction only pushes its address. */
    if (instruction->flow == FLOW_CALL && instruction->target == address + e.length) {
        instruction->flow = FLOW_NEXT;
        push(instruction, REGISTER_NONE);
    }
    return true;
}
