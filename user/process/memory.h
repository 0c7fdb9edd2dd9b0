/* This interface is the only way to read a target's memory, so the same code works on a live process and on a
 * replay. One call can read many spans, which saves system calls. The target keeps running and may be
 * hostile, so nothing that is read can be trusted. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct span {
    uint64_t address;
    void *bytes;
    size_t size;
    bool is_text; /* ends at a zero byte, or is cut to fit; what lies beyond need not be readable */
};

struct memory {
    /* Reads every span or fails. */
    bool (*read)(struct memory *memory, const struct span *spans, size_t count);
    bool is_gone; /* the process has exited */
};

static inline bool memory_read(struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    return memory->read(memory, &(struct span){address, bytes, size, false}, 1);
}

static inline bool memory_read_text(struct memory *memory, uint64_t address, char *text, size_t size)
{
    return memory->read(memory, &(struct span){address, text, size, true}, 1);
}

/* An unsigned integer of up to 8 bytes; 0 if it cannot be read. */
static inline uint64_t memory_read_integer(struct memory *memory, uint64_t address, size_t size)
{
    uint64_t value = 0;
    return address && size <= sizeof(value) && memory_read(memory, address, &value, size) ? value : 0;
}

static inline uint64_t memory_read_word(struct memory *memory, uint64_t address)
{
    return memory_read_integer(memory, address, sizeof(uint64_t));
}
