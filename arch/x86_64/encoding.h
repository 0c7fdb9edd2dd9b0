/* An x86-64 instruction has a variable length, so its prefixes, opcode and operands must be parsed before
 * anything can be said about it. This module splits the bytes into those fields with the help of opcode
 * tables. What the instruction does is left to decode.c and describe.c. */
#pragma once

#include "arch/x86_64/x86_64.h"

enum opcode_map { MAP_PRIMARY, MAP_0F, MAP_0F38, MAP_0F3A };

struct encoding {
    uint8_t length;
    uint8_t map, opcode;
    bool is_vector; /* has a VEX or EVEX prefix */
    bool is_wide;   /* has 64-bit operands */
    bool has_rex;
    bool is_locked;
    bool has_segment;        /* addresses through fs or gs */
    uint8_t opcode_register; /* the one in the opcode's low bits */
    uint8_t reg;             /* ModRM's, which for some opcodes picks the operation */
    uint8_t rm;              /* REGISTER_NONE for a memory operand */
    uint8_t base;            /* of a memory operand; REGISTER_NONE if absolute or relative to pc */
    bool has_index;
    uint8_t index;
    int32_t displacement;
    int64_t immediate;
};

bool x86_64_split(const uint8_t *code, size_t size, struct encoding *encoding);
