#include "output/writers.h"

#include "base/clock.h"
#include "base/text.h"

static const struct format formats[] = {
    {write_summary, {"text", "txt", "flat"}, {".txt"}, .has_threads = true},
    {write_summary_json, {"json"}, {".json"}, .has_threads = true},
    {write_traces, {"traces"}, {NULL}, .has_threads = false},
    {write_tree, {"tree"}, {NULL}, .has_threads = false},
    {write_collapsed, {"collapsed", "folded"}, {".collapsed", ".folded"}, .has_threads = false},
    {write_page, {"html", "flamegraph"}, {".html", ".htm"}, .has_threads = true, .has_times = true},
    {write_pprof, {"pprof"}, {".pb.gz", ".pprof"}, .has_threads = true, .is_binary = true},
    {write_otlp, {"otlp"}, {".otlp"}, .has_threads = true, .is_binary = true},
    {write_jfr,
     {"jfr"},
     {".jfr"},
     .has_threads = true,
     .has_times = true,
     .is_binary = true,
     .is_chunked = true},
};

const struct format *format_by_name(const char *name)
{
    for (const struct format *format = formats; format < formats + ARRAY_LENGTH(formats); format++)
        for (size_t i = 0; i < ARRAY_LENGTH(format->names) && format->names[i]; i++)
            if (strcmp(name, format->names[i]) == 0)
                return format;
    return NULL;
}

const struct format *format_by_path(const char *path)
{
    const char *slash = strrchr(path, '/');

    for (const struct format *format = formats; format < formats + ARRAY_LENGTH(formats); format++)
        for (size_t i = 0; i < ARRAY_LENGTH(format->extensions) && format->extensions[i]; i++)
            if (text_ends_with(path, format->extensions[i]))
                return format;
    return strchr(slash ? slash : path, '.') ? NULL : format_by_name("text");
}

/* Without a title of its own, a profile is of its processes. */
static char *describe_processes(const struct profile *profile)
{
    uint32_t count = pool_last_id(&profile->processes);

    if (profile->facts.title)
        return alloc_printf("%s", names_get_string(&profile->names, profile->facts.title));
    const struct process_label *named = NULL;
    size_t named_count = 0;
    /* A command's shell is no JVM, and has no name. */
    for (process_id id = count; id; id--) {
        const struct process_label *process = profile_get_process(profile, id);
        named = count == 1 || process->name ? process : named;
        named_count += named == process;
    }
    if (named_count != 1)
        return alloc_printf("%zu JVMs", named_count ? named_count : count);
    return alloc_printf("%s%spid %u", names_get_string(&profile->names, named->name), named->name ? ", " : "",
                        named->pid);
}

char *describe_profile(const struct profile *profile, const struct event_spec *event)
{
    char *processes = describe_processes(profile);

    if (!event && profile->facts.events.count == 1)
        event = &profile->facts.events.items[0];
    char *text = event && strcmp(event->name, UNNAMED_EVENT) != 0
                     ? alloc_printf("%s profile of %s", event_spec_title(event), processes)
                     : alloc_printf("Profile of %s", processes);
    free(processes);
    return text_make_printable(text, "");
}

char *describe_timing(const struct profile_facts *facts, const struct event_spec *event)
{
    double seconds = (double)facts->period.length / SECOND, interval = (double)event->interval;

    if (!facts->period.length)
        return alloc_printf("%s", "");
    if (event->interval <= 1 || event->traits->is_duration)
        return alloc_printf("%.1f s", seconds);
    if (event->unit == UNIT_COUNT)
        return alloc_printf("%.1f s, one in %.0f", seconds, interval);
    return event->unit == UNIT_BYTES ? alloc_printf("%.1f s, every %g KiB", seconds, interval / 1024)
                                     : alloc_printf("%.1f s, every %g ms", seconds, interval / MILLISECOND);
}
