#include "cli/outputs.h"

#include <time.h>

#include "analysis/summary.h"
#include "base/log.h"
#include "cli/child.h"

static char *expand_path(const char *pattern, pid_t pid)
{
    VECTOR(char) path = {0};

    for (const char *at = pattern; *at; at++) {
        char piece[32] = {*at};
        time_t now = time(NULL);
        if (*at == '%' && at[1] == 'p')
            snprintf(piece, sizeof(piece), "%d", pid);
        else if (*at == '%' && at[1] == 't')
            strftime(piece, sizeof(piece), "%Y%m%d-%H%M%S", localtime(&now));
        at += *at == '%' && at[1] && strchr("pt%", at[1]);
        vector_append(&path, piece, strlen(piece));
    }
    vector_push(&path, '\0');
    return path.items;
}

int outputs_add(struct outputs *outputs, const char *pattern, const struct format *format, pid_t pid)
{
    struct destination destination;
    char *path = expand_path(pattern, pid);
    int error = destination_open(&destination, path, format, child_invoking_user());

    vector_push(&outputs->destinations, destination);
    free(path);
    return error;
}

static bool is_of_kind(const struct destination *destination, enum output_kind kind)
{
    return kind & (destination->format->is_chunked ? OUTPUT_CHUNKED : OUTPUT_WHOLE);
}

struct output_needs outputs_needs(const struct outputs *outputs, enum output_kind kind)
{
    struct output_needs needs = {0};

    vector_for_each (destination, &outputs->destinations) {
        if (is_of_kind(destination, kind)) {
            needs.is_wanted = true;
            needs.has_threads |= destination->format->has_threads;
            needs.has_times |= destination->format->has_times;
            needs.has_stacks |= destination->format->write != write_stats;
        }
    }
    return needs;
}

void outputs_write(struct outputs *outputs, enum output_kind kind, struct profile *profile,
                   const struct view_options *options)
{
    struct view view;

    view_open(&view, profile, options);
    vector_for_each (destination, &outputs->destinations)
        if (is_of_kind(destination, kind))
            outputs->has_failed |= destination_write(destination, &view) != 0;
    view_close(&view);
}

void outputs_explain_emptiness(const struct outputs *outputs, struct profile *profile,
                               const struct view_options *options)
{
    /* A file that was written in chunks has left only its counts. */
    bool is_known = profile->values.count || !quality_total(&profile->facts.quality).samples;
    frame_list frames = {0};
    struct view view;
    size_t entry = 0;

    vector_for_each (destination, &outputs->destinations)
        is_known &= destination->format->write != write_summary;
    if (!is_known)
        return;
    view_open(&view, profile, options);
    while (entry < profile->values.count && !view_stack(&view, entry, &frames))
        entry++;
    if (entry == profile->values.count) {
        char *reason = summary_explain_emptiness(&view, entry ? profile_key_at(profile, 0)->event : 0);
        log_line("the profile is empty: %s", reason);
        free(reason);
    }
    vector_free(&frames);
    view_close(&view);
}

void outputs_close(struct outputs *outputs)
{
    vector_for_each (destination, &outputs->destinations)
        destination_close(destination);
    vector_free(&outputs->destinations);
}
