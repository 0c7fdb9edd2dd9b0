/* Short forms for jansson's calls, for the kinds of value that hotwalk's JSON has. A member that is missing,
 * or of another kind, reads as 0 or as empty. */
#pragma once

#include <jansson.h>
#include <string.h>

#include "base/text.h"

static inline void json_set_number(json_t *object, const char *key, uint64_t number)
{
    json_object_set_new(object, key, json_integer((json_int_t)number));
}

/* A negative number is 0 too. */
static inline uint64_t json_get_number(const json_t *object, const char *key)
{
    json_int_t number = json_integer_value(json_object_get(object, key));
    return number > 0 ? (uint64_t)number : 0;
}

static inline double json_get_real(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static inline const char *json_get_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* Frees the text, which must be valid UTF-8. */
static inline json_t *json_take_text(char *text)
{
    json_t *string = json_string(text);

    free(text);
    return string;
}

/* For any bytes. */
static inline json_t *json_printable(const char *text)
{
    return json_take_text(text_printable(text, strlen(text), ""));
}
