/* Names that come from a target or a file are untrusted, and may be in Latin-1, UTF-16 or the JVM's modified
 * UTF-8. These functions convert them to valid UTF-8, and can replace the characters that would disturb a
 * terminal or an output format. Each string that is returned is for the caller to free. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Replaces invalid UTF-8 with U+FFFD, and control, line-breaking and `reserved` characters with '_'. */
char *text_printable(const char *bytes, size_t size, const char *reserved);
/* The same for a string, which it frees. */
char *text_make_printable(char *text, const char *reserved);
char *text_from_utf16(const uint16_t *units, size_t count);
char *text_from_latin1(const uint8_t *bytes, size_t count);
/* The encoding of class files, which spells each half of a surrogate pair separately. */
char *text_from_modified_utf8(const uint8_t *bytes, size_t size);

/* In place */
void text_replace(char *text, char from, char to);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
