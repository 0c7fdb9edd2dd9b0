#include "arch/aarch64/aarch64.h"

enum { PAGE_SHIFT = 12 };

static bool is_branch(uint32_t word)
{
    return (word & 0x7c000000) == 0x14000000; /* b or bl */
}

static bool is_adrp(uint32_t word)
{
    return (word & 0x9f000000) == 0x90000000;
}

static bool is_add_of_constant(uint32_t word)
{
    return (word & 0xffc00000) == 0x91000000;
}

static bool is_load_with_offset(uint32_t word)
{
    return (word & 0x3fc00000) == 0x39400000;
}

/* An adrp puts an address's page into a register, and a later add or load has the rest. */
void aarch64_visit_references(const uint8_t *code, size_t size, uint64_t address, reference_visitor *visit,
                              void *context)
{
    uint64_t pages[SP + 1] = {0};
    uint32_t word;

    for (size_t at = 0; at + sizeof(word) <= size; at += sizeof(word)) {
        memcpy(&word, code + at, sizeof(word));
        uint64_t from = address + at, *result = &pages[bits(word, 0, 5)], page = pages[bits(word, 5, 5)];
        if (is_branch(word)) {
            visit(context, (struct reference){from, from + 4 * (uint64_t)signed_bits(word, 0, 26),
                                              bits(word, 31, 1) ? REFERENCE_CALL : REFERENCE_JUMP});
        } else if (is_adrp(word)) {
            *result = ((from >> PAGE_SHIFT) + 4 * (uint64_t)signed_bits(word, 5, 19) + bits(word, 29, 2))
                      << PAGE_SHIFT;
        } else if (is_add_of_constant(word) || is_load_with_offset(word)) {
            unsigned scale = is_load_with_offset(word) ? bits(word, 30, 2) : 0;
            if (page)
                visit(context,
                      (struct reference){from, page + (bits(word, 10, 12) << scale), REFERENCE_DATA});
            *result = 0;
        }
    }
}
