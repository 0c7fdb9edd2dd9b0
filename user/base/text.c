#include "base/text.h"

#include <string.h>
#include <unictype.h>
#include <unistr.h>

#include "base/alloc.h"

enum { MAX_UTF8_BYTES = 4 };

static size_t put(char *out, ucs4_t character)
{
    return (size_t)u8_uctomb((uint8_t *)out, character ? character : '_', MAX_UTF8_BYTES);
}

static bool disturbs_text(ucs4_t character)
{
    if (character < 0x80)
        return character < ' ' || character == 0x7f;
    return uc_is_cntrl(character) || uc_is_property_bidi_control(character);
}

char *text_printable(const char *bytes, size_t size, const char *reserved)
{
    char *out = alloc_zeroed(size + 1, MAX_UTF8_BYTES);
    size_t length = 0;

    for (size_t at = 0; at < size;) {
        ucs4_t character;
        at += (size_t)u8_mbtouc(&character, (const uint8_t *)bytes + at, size - at);
        if (disturbs_text(character) || (character < 0x80 && strchr(reserved, (int)character)))
            character = '_';
        length += put(out + length, character);
    }
    return out;
}

char *text_make_printable(char *text, const char *reserved)
{
    char *printable = text_printable(text, strlen(text), reserved);

    free(text);
    return printable;
}

char *text_from_utf16(const uint16_t *units, size_t count)
{
    char *out = alloc_zeroed(count + 1, MAX_UTF8_BYTES);
    size_t length = 0;

    for (size_t at = 0; at < count;) {
        ucs4_t character;
        at += (size_t)u16_mbtouc(&character, units + at, count - at);
        length += put(out + length, character);
    }
    return out;
}

char *text_from_latin1(const uint8_t *bytes, size_t count)
{
    char *out = alloc_zeroed(count + 1, MAX_UTF8_BYTES);
    size_t length = 0;

    for (size_t at = 0; at < count; at++)
        length += put(out + length, bytes[at]);
    return out;
}

char *text_from_modified_utf8(const uint8_t *bytes, size_t size)
{
    uint16_t *units = alloc_zeroed(size, sizeof(*units));
    size_t count = 0;

    for (size_t at = 0; at < size; count++) {
        unsigned unit = bytes[at++];
        unsigned following = unit >= 0xe0 ? 2 : unit >= 0xc0 ? 1 : 0;
        if (following)
            unit &= 0x3fU >> following;
        for (; following && at < size; following--)
            unit = unit << 6 | (bytes[at++] & 0x3f);
        units[count] = (uint16_t)unit;
    }
    char *text = text_from_utf16(units, count);
    free(units);
    return text;
}

void text_replace(char *text, char from, char to)
{
    while ((text = strchr(text, from)))
        *text++ = to;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}
