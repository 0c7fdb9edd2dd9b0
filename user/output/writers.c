#include "output/writers.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"

static const struct format {
    writer *write;
    const char *names[3], *extensions[2];
} formats[] = {
    {write_collapsed, {"collapsed", "folded"}, {".collapsed", ".folded"}},
    {write_flame_graph, {"html", "flamegraph"}, {".html", ".htm"}},
    {write_summary, {"text", "txt", "flat"}, {".txt"}},
};

writer *writer_by_name(const char *name)
{
    for (const struct format *format = formats; format < formats + ARRAY_LENGTH(formats); format++)
        for (size_t i = 0; i < ARRAY_LENGTH(format->names) && format->names[i]; i++)
            if (strcmp(name, format->names[i]) == 0)
                return format->write;
    return NULL;
}

writer *writer_by_path(const char *path)
{
    const char *slash = strrchr(path, '/');

    for (const struct format *format = formats; format < formats + ARRAY_LENGTH(formats); format++)
        for (size_t i = 0; i < ARRAY_LENGTH(format->extensions) && format->extensions[i]; i++)
            if (text_ends_with(path, format->extensions[i]))
                return format->write;
    return strchr(slash ? slash : path, '.') ? NULL : write_summary;
}

char *describe_profile(const struct profile *profile)
{
    const char *raw = names_get_string(&profile->names, profile->facts.title);
    char *subject = text_printable(raw, strlen(raw), "");
    char *text = alloc_printf("%s profile of %s", event_title(profile->facts.event), subject);

    free(subject);
    return text;
}

char *describe_timing(const struct profile_facts *facts)
{
    double seconds = (double)facts->duration / SECOND;

    if (facts->event == EVENT_OFF_CPU)
        return alloc_printf("%.1f s", seconds);
    return alloc_printf("%.1f s, every %g ms", seconds, (double)facts->interval / MILLISECOND);
}

char *describe_quality(const struct profile_facts *facts)
{
    char *reasons = alloc_printf("%s", "");

    vector_for_each (broken, &facts->broken) {
        char *longer =
            alloc_printf("%s%s%s %" PRIu64, reasons, *reasons ? ", " : " (", broken->reason, broken->samples);
        free(reasons);
        reasons = longer;
    }
    char *text = alloc_printf(
        "%" PRIu64 " samples, %" PRIu64 " whole, %" PRIu64 " broken%s%s, %" PRIu64 " lost", facts->samples,
        facts->whole, facts->samples - facts->whole, reasons, *reasons ? ")" : "", facts->lost);
    free(reasons);
    return text;
}
