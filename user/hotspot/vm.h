/* Every reader of HotSpot's structures needs the architecture, the target's memory, the JVM's layout and a
 * place to intern names. struct vm bundles those four. The functions here do the reads that the readers
 * share: copying a structure, and decoding Symbols. */
#pragma once

#include "hotspot/layout.h"
#include "intern/names.h"

struct vm {
    const struct arch *arch;
    struct memory *memory;
    struct names *names;
    struct layout layout;
};

enum { VM_MAX_SYMBOLS = 4 };

/* Copies a structure, and returns a cursor over it for vm_release. The cursor has overrun if the copy
 * failed. */
struct cursor vm_copy(const struct vm *vm, uint64_t address, size_t size);

static inline void vm_release(struct cursor *copy)
{
    free((void *)copy->bytes);
}

/* Reads up to VM_MAX_SYMBOLS Symbols as UTF-8 strings, which the caller frees. Gives all or none. */
bool vm_read_symbols(const struct vm *vm, const uint64_t *addresses, size_t count, char **texts);
bool vm_symbol_equals(const struct vm *vm, uint64_t address, const char *text);

/* Where a constant pool keeps the pointer to a Symbol. */
static inline uint64_t vm_pool_slot(const struct vm *vm, uint64_t pool, uint64_t index)
{
    return pool + vm->layout.pool_size + index * sizeof(uint64_t);
}
