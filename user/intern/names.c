#include "intern/names.h"

function_id names_function(struct names *names, const char *owner, const char *name, const char *signature)
{
    return names_java_method(names, owner, name, signature, "", false);
}

function_id names_java_method(struct names *names, const char *class_name, const char *name,
                              const char *signature, const char *source_file, bool is_native)
{
    struct function function = {
        .owner = pool_intern_text(&names->strings, class_name),
        .name = pool_intern_text(&names->strings, name),
        .signature = pool_intern_text(&names->strings, signature),
        .source_file = pool_intern_text(&names->strings, source_file),
        .is_native = is_native,
    };
    return pool_intern(&names->functions, &function, sizeof(function));
}

frame_id names_frame(struct names *names, function_id function, enum frame_kind kind, uint16_t line)
{
    struct frame frame = {function, line, (uint16_t)kind};
    return pool_intern(&names->frames, &frame, sizeof(frame));
}

frame_id names_plain_frame(struct names *names, enum frame_kind kind, const char *name)
{
    return names_frame(names, names_function(names, "", name, ""), kind, 0);
}

void names_rename(struct names *names, function_id function, const char *name)
{
    *(struct function *)names_get_function(names, function) =
        (struct function){.name = pool_intern_text(&names->strings, name)};
}

void names_free(struct names *names)
{
    pool_free(&names->strings);
    pool_free(&names->functions);
    pool_free(&names->frames);
}
