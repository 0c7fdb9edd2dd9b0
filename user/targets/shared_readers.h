/* Lets userspace compile the readers in bpf/shared/, by giving them a target's memory to read. Include it
 * before any of those. */
#pragma once

#include <string.h>

#include "arch/arch.h"
#include "process/memory.h"

typedef struct memory address_space;
#define read_target_word memory_read_word

static inline bool read_target(struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    bool is_read = memory_read(memory, address, bytes, size);

    if (!is_read)
        memset(bytes, 0, size);
    return is_read;
}

static inline uint64_t uncolour(uint64_t reference)
{
    return ARCH_HOST->uncolour(reference);
}
