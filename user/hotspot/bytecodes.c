#include "hotspot/bytecodes.h"

enum { IINC = 132, TABLE_SWITCH = 170, WIDE = 196 };
enum { SWITCH_LENGTH = 0 }; /* the operands tell */

/* By opcode. From 203 on they are those that HotSpot's interpreter rewrites others to. One that stands for a
 * pair has the length of the first, since the second stays in place. The last range that holds an opcode
 * counts, and the rest are one byte long. */
static const struct opcode_range {
    uint8_t first, last, length, kind;
} ranges[] = {
    {16, 16, 2, BYTECODE_OTHER},         /* bipush */
    {17, 20, 3, BYTECODE_OTHER},         /* sipush, ldc_w */
    {18, 18, 2, BYTECODE_OTHER},         /* ldc */
    {21, 25, 2, BYTECODE_OTHER},         /* iload */
    {46, 53, 1, BYTECODE_LOAD_ELEMENT},  /* iaload */
    {54, 58, 2, BYTECODE_OTHER},         /* istore */
    {79, 86, 1, BYTECODE_STORE_ELEMENT}, /* iastore */
    {83, 83, 1, BYTECODE_PUT_REFERENCE}, /* aastore */
    {96, 119, 1, BYTECODE_FLOAT},        /* arithmetic, but for the next few */
    {96, 97, 1, BYTECODE_ADD},           /* iadd */
    {100, 101, 1, BYTECODE_ADD},         /* isub */
    {104, 105, 1, BYTECODE_MULTIPLY},    /* imul */
    {108, 109, 1, BYTECODE_MULTIPLY},    /* idiv */
    {112, 113, 1, BYTECODE_MULTIPLY},    /* irem */
    {116, 117, 1, BYTECODE_ADD},         /* ineg */
    {120, 125, 1, BYTECODE_SHIFT},       /* ishl */
    {126, 131, 1, BYTECODE_LOGIC},       /* iand */
    {IINC, IINC, 3, BYTECODE_ADD},       /* iinc */
    {137, 144, 1, BYTECODE_FLOAT},       /* l2f */
    {149, 152, 1, BYTECODE_FLOAT},       /* fcmpl */
    {153, 168, 3, BYTECODE_BRANCH},      /* ifeq, goto */
    {169, 169, 2, BYTECODE_OTHER},       /* ret */
    {TABLE_SWITCH, 171, SWITCH_LENGTH, BYTECODE_BRANCH},
    {178, 179, 3, BYTECODE_STATIC_FIELD},       /* getstatic */
    {180, 180, 3, BYTECODE_GET_FIELD},          /* getfield */
    {181, 181, 3, BYTECODE_PUT_FIELD},          /* putfield */
    {182, 182, 3, BYTECODE_VIRTUAL_CALL},       /* invokevirtual */
    {183, 183, 3, BYTECODE_SPECIAL_CALL},       /* invokespecial */
    {184, 184, 3, BYTECODE_STATIC_CALL},        /* invokestatic */
    {185, 186, 5, BYTECODE_DYNAMIC_CALL},       /* invokeinterface, invokedynamic */
    {187, 189, 3, BYTECODE_NEW},                /* new, anewarray */
    {188, 188, 2, BYTECODE_NEW},                /* newarray */
    {190, 190, 1, BYTECODE_LENGTH},             /* arraylength */
    {192, 193, 3, BYTECODE_TYPE_CHECK},         /* checkcast, instanceof */
    {194, 195, 1, BYTECODE_MONITOR},            /* monitorenter */
    {WIDE, WIDE, 4, BYTECODE_OTHER},            /* wide */
    {197, 197, 4, BYTECODE_NEW},                /* multianewarray */
    {198, 199, 3, BYTECODE_BRANCH},             /* ifnull */
    {200, 201, 5, BYTECODE_OTHER},              /* goto_w */
    {203, 210, 3, BYTECODE_GET_FIELD},          /* fast_agetfield */
    {211, 211, 3, BYTECODE_PUT_REFERENCE},      /* fast_aputfield */
    {212, 219, 3, BYTECODE_PUT_FIELD},          /* fast_bputfield */
    {224, 226, 2, BYTECODE_OTHER},              /* fast_iload */
    {227, 227, 3, BYTECODE_VIRTUAL_CALL},       /* fast_invokevfinal */
    {228, 229, SWITCH_LENGTH, BYTECODE_BRANCH}, /* fast_linearswitch */
    {230, 230, 2, BYTECODE_OTHER},              /* fast_aldc */
    {231, 231, 3, BYTECODE_OTHER},              /* fast_aldc_w */
    {233, 233, 3, BYTECODE_DYNAMIC_CALL},       /* invokehandle */
    {234, 234, 3, BYTECODE_GET_FIELD},          /* nofast_getfield */
    {235, 235, 3, BYTECODE_PUT_FIELD},          /* nofast_putfield */
    {237, 237, 2, BYTECODE_OTHER},              /* nofast_iload */
};

static const struct opcode_range *look_up(uint8_t opcode)
{
    static const struct opcode_range plain = {.length = 1}, *by_opcode[UINT8_MAX + 1];

    if (!by_opcode[opcode]) {
        by_opcode[opcode] = &plain;
        for (const struct opcode_range *range = ranges; range < ranges + ARRAY_LENGTH(ranges); range++)
            if (opcode >= range->first && opcode <= range->last)
                by_opcode[opcode] = range;
    }
    return by_opcode[opcode];
}

static uint32_t take_operand(struct cursor *code)
{
    return __builtin_bswap32((uint32_t)cursor_take(code, 4));
}

/* The operands are aligned, and begin with the default target. */
static size_t end_of_switch(struct cursor *code, size_t bci, uint8_t opcode)
{
    code->at = (bci + 4) / 4 * 4 + 4;
    uint32_t first = take_operand(code);
    uint64_t words = opcode == TABLE_SWITCH ? take_operand(code) - first + UINT64_C(1) : UINT64_C(2) * first;
    return code->at + 4 * words;
}

const uint8_t *bytecodes_kinds(const struct vm *vm, struct method *method)
{
    if (method->bytecode_kinds)
        return method->bytecode_kinds;

    struct cursor code = vm_copy(vm, method->bytecodes, method->bytecode_size);
    uint8_t *kinds = method->bytecode_kinds = alloc_zeroed(method->bytecode_size + 1, 1);
    for (size_t bci = 0; bci < code.size;) {
        uint8_t opcode = code.bytes[bci], operand = bci + 1 < code.size ? code.bytes[bci + 1] : 0;
        const struct opcode_range *range = look_up(opcode);
        bool goes_back = range->kind == BYTECODE_BRANCH && range->length != SWITCH_LENGTH && operand & 0x80;
        kinds[bci] = goes_back ? BYTECODE_LOOP : range->kind;
        bci = range->length == SWITCH_LENGTH
                  ? end_of_switch(&code, bci, opcode)
                  : bci + range->length + (opcode == WIDE && operand == IINC ? 2 : 0);
    }
    vm_release(&code);
    return kinds;
}

unsigned bytecodes_between(const struct method *method, int64_t start, int64_t end)
{
    enum { LONGEST_LOOK = 96 };
    unsigned set = 0;

    end = end < method->bytecode_size ? end : method->bytecode_size;
    for (int64_t bci = start < 0 ? 0 : start; bci < end && bci < start + LONGEST_LOOK; bci++)
        set |= 1U << method->bytecode_kinds[bci];
    return set & ~(1U << BYTECODE_OTHER);
}
