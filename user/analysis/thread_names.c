#include "analysis/thread_names.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

char *thread_name_in_frame(const char *frame)
{
    if (frame[0] != '[' || !text_ends_with(frame, "]"))
        return NULL;
    const char *id = strstr(frame, "tid="), *end = id ? id - (id[-1] == ' ') : frame + strlen(frame) - 1;
    return alloc_printf("%.*s", (int)(end - frame - 1), frame + 1);
}

char *thread_pool_name(const char *name)
{
    size_t end = strlen(name);

    end -= end && strchr(")]", name[end - 1]);
    size_t start = end;
    while (start && isdigit((unsigned char)name[start - 1]))
        start--;
    return alloc_printf("%.*s%s%s", (int)start, name, start < end ? "*" : "", name + end);
}
