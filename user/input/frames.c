#include <ctype.h>

#include "base/text.h"
#include "input/input.h"
#include "intern/stable_names.h"

static bool take_kind(const char *text, size_t *length, struct frame *frame)
{
    static const char letters[] = {[FRAME_INTERPRETED] = '0',
                                   [FRAME_C1] = '1',
                                   [FRAME_COMPILED] = 'j',
                                   [FRAME_INLINED] = 'i',
                                   [FRAME_KERNEL] = 'k'};
    const char *suffix = *length > 4 ? text + *length - 4 : "";
    const char *letter = text_starts_with(suffix, "_[") && suffix[3] == ']'
                             ? memchr(letters, suffix[2], sizeof(letters))
                             : NULL;

    if (!letter)
        return false;
    *length -= 4;
    frame->kind = (uint8_t)(letter - letters);
    frame->spelling = SPELLING_WITH_KIND;
    return true;
}

static enum frame_kind guess_kind(const char *name)
{
    const char *first_dot = strchr(name, '.');

    if (name[0] == '[')
        return FRAME_MARKER;
    if (!first_dot || strstr(name, "::") || strstr(name, ".so") || name[0] == '/')
        return FRAME_NATIVE;
    /* A class, which may follow a package */
    for (const char *at = name; at && strchr(at, '.'); at = strpbrk(at + 1, "./"))
        if (isupper((unsigned char)at[at != name]))
            return FRAME_COMPILED;
    return memchr(name, '/', (size_t)(first_dot - name)) ? FRAME_COMPILED : FRAME_NATIVE;
}

/* Only a number that would be written the same way again. */
static uint16_t take_line(char *name)
{
    char *colon = strrchr(name, ':'), *end;
    unsigned long line =
        colon && colon > name && colon[1] >= '1' && colon[1] <= '9' ? strtoul(colon + 1, &end, 10) : 0;

    if (!line || line > UINT16_MAX || *end)
        return 0;
    *colon = '\0';
    return (uint16_t)line;
}

struct frame input_parse_frame(struct names *names, const char *text, size_t length)
{
    char *name = text_printable(text, length, ";");
    struct frame frame = {.spelling = SPELLING_PLAIN};

    stable_frame_name(name);
    length = strlen(name);
    if (!take_kind(name, &length, &frame))
        frame.kind = (uint8_t)guess_kind(name);
    name[length] = '\0';
    if (frame.kind == FRAME_INLINED && length > strlen(INFERRED_SUFFIX) &&
        text_ends_with(name, INFERRED_SUFFIX)) {
        name[length - strlen(INFERRED_SUFFIX)] = '\0';
        frame.is_inferred = true;
    }

    const char *owner = "", *method = name;
    if (frame_kind_is_java(frame.kind)) {
        frame.line = take_line(name);
        char *dot = memrchr(name, '.', strcspn(name, "("));
        if (dot && dot > name) {
            *dot = '\0';
            owner = name;
            method = dot + 1;
        }
    }
    frame.function = names_java_method(names, owner, method, "", "", FUNCTION_AS_WRITTEN);
    free(name);
    return frame;
}
