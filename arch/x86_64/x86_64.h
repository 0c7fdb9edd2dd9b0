/* The decoders and frame conventions for x86-64 are spread over the files of this directory. This header
 * gives them their shared register numbers, and declares the functions that frames.c puts into arch_x86_64.
 * arch/arch.h says what each function does. */
#pragma once

#include "arch/arch.h"

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15 };

bool x86_64_decode(const uint8_t *code, size_t size, uint64_t address, struct instruction *instruction);
bool x86_64_describe(const uint8_t *code, size_t size, uint64_t address, struct operation *operation);
size_t x86_64_skim(const uint8_t *code, size_t size, size_t wanted);
void x86_64_visit_references(const uint8_t *code, size_t size, uint64_t address, reference_visitor *visit,
                             void *context);
