#pragma once

#include "arch/arch.h"

enum { X0, X3 = 3, X13 = 13, X19 = 19, X22 = 22, X28 = 28, X29, X30, SP };

bool aarch64_is_jump_into_sequel(const uint8_t code[JUMP_CONTEXT_SIZE]);
bool aarch64_decode(const uint8_t *code, size_t size, uint64_t address, struct instruction *instruction);
