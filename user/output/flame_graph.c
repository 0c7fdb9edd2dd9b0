#include <jansson.h>

#include "output/writers.h"

#define EMBED(name, path)                                                                                    \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection");                 \
    extern const char name[] __attribute__((visibility("hidden")))

EMBED(page_html, "user/output/page/page.html");
EMBED(page_css, "user/output/page/page.css");
EMBED(page_js, "user/output/page/page.js");

static void append_number(json_t *array, uint64_t number)
{
    json_array_append_new(array, json_integer((json_int_t)number));
}

/* Each row is: how many frames it shares with the row before, how many follow, those, and its value. */
static json_t *encode_rows(const struct view *view)
{
    json_t *numbers = json_array();

    vector_for_each (row, &view->rows) {
        size_t shared = 0;
        while (row > view->rows.items && shared < row->depth && shared < row[-1].depth &&
               row->labels[shared] == row[-1].labels[shared])
            shared++;
        append_number(numbers, shared);
        append_number(numbers, row->depth - shared);
        for (size_t i = shared; i < row->depth; i++)
            append_number(numbers, row->labels[i]);
        append_number(numbers, row->value);
    }
    return numbers;
}

static json_t *encode(const struct view *view)
{
    const struct profile_facts *facts = &view->profile->facts;
    char *title = describe_profile(view->profile), *timing = describe_timing(facts),
         *quality = describe_quality(facts);
    json_t *labels = json_array(), *kinds = json_array();

    for (label_id label = 0; label < view->kinds.count; label++) {
        json_array_append_new(labels, json_string(view_label(view, label)));
        append_number(kinds, view->kinds.items[label]);
    }
    json_t *data = json_pack("{s:s, s:s, s:s, s:f, s:b, s:b, s:o, s:o, s:o}", "title", title, "timing",
                             timing, "quality", quality, "startedAt", (double)facts->started_at, "isTime",
                             view->options->sums_weights, "hasKinds", view->options->with_kinds, "labels",
                             labels, "kinds", kinds, "rows", encode_rows(view));
    free(timing);
    free(title);
    free(quality);
    return data;
}

/* Inside a script element, any "<" could begin something that ends it. */
static int write_escaped(const char *text, size_t size, void *stream)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '<')
            fputs("\\u003c", stream);
        else
            putc_unlocked(text[i], stream);
    }
    return 0;
}

/* Copies the page up to a placeholder, and returns what follows it. */
static const char *copy_until(FILE *stream, const char *page, const char *placeholder)
{
    const char *found = strstr(page, placeholder);

    fwrite(page, 1, (size_t)(found - page), stream);
    return found + strlen(placeholder);
}

void write_flame_graph(FILE *stream, const struct view *view)
{
    json_t *data = encode(view);
    const char *rest = copy_until(stream, page_html, "/* style */");

    fputs(page_css, stream);
    rest = copy_until(stream, rest, "\"data\"");
    json_dump_callback(data, write_escaped, stream, JSON_COMPACT);
    rest = copy_until(stream, rest, "/* script */");
    fputs(page_js, stream);
    fputs(rest, stream);
    json_decref(data);
}
