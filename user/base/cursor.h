/* Bytes that were copied from a target may be cut short or corrupt. A cursor reads little-endian integers
 * from them and checks the bounds. A read past the end gives zero and sets `overran`, so a parser need only
 * check once, when it is done. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const uint8_t *bytes;
    size_t size, at;
    bool overran;
};

static inline uint64_t cursor_take(struct cursor *cursor, size_t width)
{
    uint64_t value = 0;

    if (cursor->at > cursor->size || width > cursor->size - cursor->at || width > sizeof(value)) {
        cursor->overran = true;
        return 0;
    }
    memcpy(&value, cursor->bytes + cursor->at, width);
    cursor->at += width;
    return value;
}

static inline uint64_t cursor_take_at(struct cursor *cursor, size_t offset, size_t width)
{
    cursor->at = offset;
    return cursor_take(cursor, width);
}
