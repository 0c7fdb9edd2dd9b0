/* The decoders and frame conventions for aarch64 are spread over the files of this directory. This header
 * gives them their shared register numbers and bit-field helpers, and declares the functions that frames.c
 * puts into arch_aarch64. arch/arch.h says what each function does. */
#pragma once

#include "arch/arch.h"

enum { X0, X1, X3 = 3, X13 = 13, X19 = 19, X22 = 22, X28 = 28, X29, X30, SP };

bool aarch64_is_jump_into_following_code(const uint8_t code[JUMP_CONTEXT_SIZE]);
static inline uint32_t bits(uint32_t word, unsigned lowest, unsigned width)
{
    return word >> lowest & ((1U << width) - 1);
}

static inline int64_t signed_bits(uint32_t word, unsigned lowest, unsigned width)
{
    return (int64_t)((uint64_t)bits(word, lowest, width) << (64 - width)) >> (64 - width);
}

bool aarch64_decode(const uint8_t *code, size_t size, uint64_t address, struct instruction *instruction);
bool aarch64_describe(const uint8_t *code, size_t size, uint64_t address, struct operation *operation);
size_t aarch64_skim(const uint8_t *code, size_t size, size_t wanted);
void aarch64_visit_references(const uint8_t *code, size_t size, uint64_t address, reference_visitor *visit,
                              void *context);
