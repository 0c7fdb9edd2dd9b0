/* A step from a frame to its caller can use only what was captured with the sample. This header defines those
 * inputs: a frame's registers, with a mask of the ones that are known, and the copied regions of the target's
 * memory. A region is read by the target's own addresses, and every read is checked against its bounds. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* General registers have the numbers that instructions encode, 0 to 31. */
enum {
    REGISTER_PC = 32,
    REGISTER_SCRATCH = 33, /* holds a value between two effects of one instruction */
    REGISTER_COUNT = 34,
    REGISTER_NONE = 255,
};

#define REGISTER_BIT(number) (UINT64_C(1) << (number))

#define for_each_register(number, mask)                                                                      \
    for (uint64_t rest_ = (mask), number; rest_ && (number = (uint64_t)__builtin_ctzll(rest_), true);        \
         rest_ &= rest_ - 1)

struct registers {
    uint64_t value[REGISTER_COUNT];
    uint64_t known;
};

static inline bool registers_has(const struct registers *registers, unsigned number)
{
    return number < REGISTER_COUNT && registers->known >> number & 1;
}

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
    registers->value[number] = value;
    registers->known |= REGISTER_BIT(number);
}

struct region {
    uint64_t start;
    size_t size;
    const uint8_t *bytes;
};

static inline bool region_holds(const struct region *region, uint64_t address, size_t size)
{
    uint64_t offset = address - region->start;
    return offset < region->size && size <= region->size - offset;
}

static inline bool region_read(const struct region *region, uint64_t address, uint64_t *word)
{
    if (!region_holds(region, address, sizeof(*word)))
        return false;
    memcpy(word, region->bytes + (address - region->start), sizeof(*word));
    return true;
}

/* What a step from one frame to the next may read. */
struct frame_memory {
    struct region stack;
    struct region thread; /* part of the JavaThread, where stubs park return addresses */
    bool ran_off_stack;   /* a read wanted bytes above the copied stack */
};

static inline bool frame_memory_read(struct frame_memory *memory, uint64_t address, uint64_t *word)
{
    if (region_read(&memory->stack, address, word) || region_read(&memory->thread, address, word))
        return true;
    memory->ran_off_stack |= address > memory->stack.start;
    return false;
}
