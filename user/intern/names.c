#include "intern/names.h"

function_id names_function(struct names *names, const char *owner, const char *name, const char *signature)
{
    return names_java_method(names, owner, name, signature, "", 0);
}

function_id names_java_method(struct names *names, const char *class_name, const char *name,
                              const char *signature, const char *source_file, unsigned flags)
{
    struct function function = {
        .owner = pool_intern_text(&names->strings, class_name),
        .name = pool_intern_text(&names->strings, name),
        .signature = pool_intern_text(&names->strings, signature),
        .source_file = pool_intern_text(&names->strings, source_file),
        .flags = flags,
    };
    return pool_intern(&names->functions, &function, sizeof(function));
}

frame_id names_frame(struct names *names, function_id function, enum frame_kind kind, uint16_t line)
{
    struct frame frame = {.function = function, .line = line, .kind = (uint8_t)kind};
    return pool_intern(&names->frames, &frame, sizeof(frame));
}

frame_id names_inferred_frame(struct names *names, function_id function, uint16_t line)
{
    struct frame frame = {.function = function, .line = line, .kind = FRAME_INLINED, .is_inferred = true};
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
