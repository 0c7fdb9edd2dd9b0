#pragma once

#include "arch/arch.h"

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15 };

bool x86_64_decode(const uint8_t *code, size_t size, uint64_t address, struct instruction *instruction);
bool x86_64_describe(const uint8_t *code, size_t size, uint64_t address, struct operation *operation);
size_t x86_64_skim(const uint8_t *code, size_t size, size_t wanted);
