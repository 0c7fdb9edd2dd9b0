#include "agent/secret.h"

#include <ctype.h>
#include <errno.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/text.h"

enum { MAX_SECRET = 8192 };

char *secret_read(const char *path)
{
    FILE *file = fopen(path, "re");
    char text[MAX_SECRET + 1];

    if (!file) {
        log_line("cannot read %s: %s; put the secret in a file that hotwalk may read", path, strerror(errno));
        return NULL;
    }
    size_t size = fread(text, 1, MAX_SECRET, file);
    fclose(file);
    text[size] = '\0';

    const char *start = text + (text_starts_with(text, "\xef\xbb\xbf") ? 3 : 0), *end = text + size;
    while (isspace((unsigned char)*start))
        start++;
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    bool is_one_line = start < end && size < MAX_SECRET;
    for (const char *at = start; at < end; at++)
        is_one_line &= !iscntrl((unsigned char)*at);
    if (is_one_line)
        return alloc_printf("%.*s", (int)(end - start), start);
    log_line("%s must hold one line of text, of less than %d bytes; put only the secret in it", path,
             MAX_SECRET);
    return NULL;
}

char *secret_encode_base64(const char *text)
{
    char *encoded = alloc_zeroed(strlen(text) / 3 + 2, 4);

    EVP_EncodeBlock((unsigned char *)encoded, (const unsigned char *)text, (int)strlen(text));
    return encoded;
}

char *secret_decode_base64(const char *encoded)
{
    char *text = alloc_zeroed(strlen(encoded) + 1, 1);

    if (EVP_DecodeBlock((unsigned char *)text, (const unsigned char *)encoded, (int)strlen(encoded)) < 0)
        *text = '\0';
    return text;
}
