#include "analysis/frame_text.h"

#include <stdio.h>

#include "base/demangle.h"
#include "base/text.h"

static char *printable(char *text)
{
    return text_make_printable(text, ";");
}

/* Compilers split and specialise functions under these suffixes, and symbol tables add versions. */
static void cut_suffix(char *name)
{
    static const char *const suffixes[] = {".cold", ".part.", ".isra.", ".constprop.", ".llvm.", "@"};

    for (size_t i = 0; i < ARRAY_LENGTH(suffixes) && *name; i++) {
        char *suffix = strstr(name + 1, suffixes[i]);
        if (suffix && !strstr(suffix, "+0x"))
            *suffix = '\0';
    }
}

char *frame_text_name(const struct names *names, const struct frame *frame)
{
    const struct function *function = names_get_function(names, frame->function);
    const char *name = names_get_string(names, function->name);

    if (frame_kind_is_java(frame->kind) && function->owner)
        return printable(alloc_printf("%s.%s", names_get_string(names, function->owner), name));

    char *plain = alloc_printf("%s", name);
    if ((frame->kind != FRAME_NATIVE && frame->kind != FRAME_KERNEL) || function->flags & FUNCTION_AS_WRITTEN)
        return printable(plain);
    cut_suffix(plain);
    char *demangled = demangle(plain);
    if (!demangled)
        return printable(plain);
    free(plain);
    return printable(demangled);
}

char *frame_text_decorate(const char *name, const struct frame *frame, bool with_line, bool with_kind)
{
    static const char *const java_suffixes[] = {[FRAME_INTERPRETED] = "_[0]",
                                                [FRAME_C1] = "_[1]",
                                                [FRAME_COMPILED] = "_[j]",
                                                [FRAME_INLINED] = "_[i]"};
    if (frame->spelling != SPELLING_BY_OPTIONS) {
        with_line = true;
        with_kind = frame->spelling == SPELLING_WITH_KIND;
    }
    const char *suffix = frame->kind == FRAME_KERNEL                    ? "_[k]"
                         : with_kind && frame->is_inferred              ? INFERRED_SUFFIX "_[i]"
                         : with_kind && frame_kind_is_java(frame->kind) ? java_suffixes[frame->kind]
                                                                        : "";

    if (with_line && frame->line)
        return alloc_printf("%s:%u%s", name, frame->line, suffix);
    return alloc_printf("%s%s", name, suffix);
}
