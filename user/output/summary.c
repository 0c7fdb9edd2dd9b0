#include "output/summary.h"

#include <inttypes.h>

#include "analysis/summary.h"
#include "base/clock.h"
#include "output/quality_text.h"
#include "output/tables.h"
#include "output/writers.h"

enum { JSON_VERSION = 1 };
enum { OWN_ROWS = 10, PATH_ROWS = 5, METHOD_ROWS = 20, LABEL_ROWS = 10, CAUSE_ROWS = 4, WAIT_FRAMES = 4 };

static json_t *summarise(struct view *view)
{
    const struct profile_facts *facts = &view->profile->facts;
    json_t *events = json_array();

    for (uint32_t event = 0; event < facts->events.count; event++)
        json_array_append_new(events, summary_of_event(view, event));
    json_t *findings = summary_list_findings(facts, events);
    return json_pack("{s:i, s:o, s:I, s:I, s:o, s:o, s:o}", "version", JSON_VERSION, "title",
                     json_take_text(describe_profile(view->profile, NULL)), "started_at_ns",
                     (json_int_t)facts->period.start, "duration_ns", (json_int_t)facts->period.length,
                     "findings", findings, "pauses", pause_totals_to_json(&facts->pauses), "events", events);
}

void write_summary_json(FILE *stream, struct view *view)
{
    table_print_json(stream, summarise(view));
}

static double percent_of(const json_t *event, const json_t *row, const char *key)
{
    return 100 * json_get_real(row, key) / json_get_real(event, "total");
}

static struct quantity amount_of(const json_t *event, const json_t *row, const char *key)
{
    return quantity_of(json_get_real(row, key), table_unit_of(event));
}

char *summary_describe_parts(const json_t *event)
{
    char *text = alloc_printf("%s", "");
    const json_t *part;
    size_t index;

    json_array_foreach (json_object_get(event, "parts"), index, part) {
        if (!json_get_number(part, "value"))
            continue;
        char *longer = alloc_printf("%s%s %s %.1f%%", text,
                                    *text ? "," : "Where the time went:", json_get_text(part, "name"),
                                    percent_of(event, part, "value"));
        free(text);
        text = longer;
    }
    return text;
}

char *summary_describe_pauses(const struct pause_totals *pauses)
{
    struct pause_group stops = pause_totals_sum(pauses, false);

    if (pauses->are_partly_unknown && !pauses->watched)
        return alloc_printf("Pauses: unknown, because the JVM runs with -XX:-UsePerfData");
    if (!pauses->watched)
        return alloc_printf("%s", "");
    const char *caveat = pauses->are_partly_unknown ? "; unknown for the JVMs with -XX:-UsePerfData" : "";
    if (!stops.total)
        return alloc_printf("Pauses: none%s", caveat);
    return alloc_printf("Pauses: %" PRIu64 ", %s in all (%.1f%% of the time), the longest %s%s", stops.count,
                        quantity_of_time(stops.total).text,
                        100 * (double)stops.total / (double)pauses->watched,
                        quantity_of_time(stops.longest).text, caveat);
}

/* Takes the text. */
static void print_line(FILE *stream, char *text)
{
    fprintf(stream, "%s%s", text, *text ? "\n" : "");
    free(text);
}

static void print_causes(FILE *stream, const json_t *pauses)
{
    const json_t *cause;
    size_t index;

    json_array_foreach (json_object_get(pauses, "causes"), index, cause) {
        const char *name = json_get_text(cause, "name"), *why = json_get_text(cause, "cause");
        if (index == CAUSE_ROWS)
            break;
        fprintf(stream, "%8" PRIu64 " %10s  %s%s%s%s%s", json_get_number(cause, "count"),
                quantity_of_time(json_get_number(cause, "total_ns")).text, json_get_text(cause, "kind"),
                *name ? ": " : "", name, *why ? ", for " : "", why);
        if (json_get_number(cause, "longest_ns"))
            fprintf(stream, "; the longest %s", quantity_of_time(json_get_number(cause, "longest_ns")).text);
        fputc('\n', stream);
    }
}

static void print_total(FILE *stream, const json_t *event, uint64_t duration)
{
    enum unit unit = table_unit_of(event);
    double total = json_get_real(event, "total");

    fprintf(stream, "Total: %s", quantity_of(total, unit).text);
    if (duration && unit == UNIT_NANOSECONDS)
        fprintf(stream, ", as much as %.2f threads all the time", total / (double)duration);
    else if (duration)
        fprintf(stream, ", %s a second", quantity_of(total * SECOND / (double)duration, unit).text);
    if (json_get_number(event, "idle"))
        fprintf(stream, ". Left out: %s of idle threads, which wait for work; --thread '*' keeps them",
                amount_of(event, event, "idle").text);
    fputc('\n', stream);
}

static bool has_rows(const json_t *event, const char *key)
{
    return json_array_size(json_object_get(event, key));
}

static const char *amount_heading(const json_t *event)
{
    return (const char *[]){"count", "time", "bytes"}[table_unit_of(event)];
}

static void print_method_row(FILE *stream, const json_t *event, const json_t *row)
{
    fprintf(stream, "%6.2f%% %6.2f%% %10s  %s", percent_of(event, row, "value"),
            percent_of(event, row, "total"), amount_of(event, row, "value").text, json_get_text(row, "name"));
    table_print_place(stream, row);
    fputc('\n', stream);
}

static void print_application(FILE *stream, const json_t *event)
{
    const json_t *row, *frame;
    size_t step;

    if (!has_rows(event, "application_methods"))
        return;
    fprintf(stream, "\n%7s %7s %10s  application's method with its library calls", "own", "total",
            amount_heading(event));
    table_print_application(stream, event);
    fputc('\n', stream);
    for_first_rows (row, event, "application_methods", OWN_ROWS)
        print_method_row(stream, event, row);

    fprintf(stream, "\n%7s  hottest path\n", "share");
    for_first_rows (row, event, "paths", PATH_ROWS) {
        fprintf(stream, "%6.2f%% ", percent_of(event, row, "value"));
        json_array_foreach (json_object_get(row, "frames"), step, frame)
            fprintf(stream, "%s %s", step ? " >" : "", table_short_name(json_string_value(frame)));
        fputc('\n', stream);
    }
}

/* The stack's first frames, and those from the application's innermost on. */
static void print_wait_frames(FILE *stream, const json_t *wait)
{
    size_t own = json_get_number(wait, "library_frames"), index;
    const json_t *frame;

    json_array_foreach (json_object_get(wait, "frames"), index, frame) {
        bool is_shown = index < 2 || (index >= own && index < own + WAIT_FRAMES);
        if (is_shown || index == 2 || index == own + WAIT_FRAMES)
            fprintf(stream, "%22s%s\n", "", is_shown ? json_string_value(frame) : "...");
    }
}

static void print_longest_waits(FILE *stream, const json_t *event, uint64_t start)
{
    const json_t *row;

    if (has_rows(event, "longest_waits"))
        fprintf(stream, "\n%8s %9s  longest single waits\n", "length", "began at");
    for_first_rows (row, event, "longest_waits", SIZE_MAX) {
        uint64_t began = json_get_number(row, "start_ns");
        fprintf(stream, "%8s %7.3f s  %s\n", quantity_of_time(json_get_number(row, "length_ns")).text,
                began > start ? (double)(began - start) / SECOND : 0, json_get_text(row, "thread"));
        print_wait_frames(stream, row);
    }
}

static void print_locks(FILE *stream, const json_t *event)
{
    const json_t *lock, *row;
    size_t index;

    json_array_foreach (json_object_get(event, "locks"), index, lock) {
        fprintf(stream, "\nThreads waited %s for a %s\n", amount_of(event, lock, "value").text,
                json_get_text(lock, "name"));
        for_first_rows (row, lock, "waiters", SIZE_MAX)
            fprintf(stream, "%10s  waiter: %s\n", amount_of(event, row, "value").text,
                    json_get_text(row, "name"));
        for_first_rows (row, lock, "owners", SIZE_MAX)
            fprintf(stream, "%10s  owner: %s\n", amount_of(event, row, "value").text,
                    json_get_text(row, "name"));
    }
}

static void print_labels(FILE *stream, const json_t *event, const char *key, const char *heading)
{
    const json_t *row;

    if (has_rows(event, key))
        fprintf(stream, "\n%7s %10s  %s\n", "share", amount_heading(event), heading);
    for_first_rows (row, event, key, LABEL_ROWS) {
        fprintf(stream, "%6.2f%% %10s  %s", percent_of(event, row, "value"),
                amount_of(event, row, "value").text, json_get_text(row, "name"));
        if (json_get_number(row, "threads") > 1)
            fprintf(stream, ", %" PRIu64 " threads", json_get_number(row, "threads"));
        fputc('\n', stream);
    }
}

static void print_tables(FILE *stream, const json_t *event, uint64_t start)
{
    const json_t *row;

    print_locks(stream, event);
    print_application(stream, event);
    print_longest_waits(stream, event, start);
    if (has_rows(event, "methods"))
        fprintf(stream, "\n%7s %7s %10s  method\n", "self", "total", amount_heading(event));
    for_first_rows (row, event, "methods", METHOD_ROWS)
        print_method_row(stream, event, row);
    print_labels(stream, event, "classes", "class");
    print_labels(stream, event, "threads", "thread");
    print_labels(stream, event, "processes", "process");
}

/* What is about the whole recording comes with the first event. */
static void print_event(FILE *stream, const struct profile *profile, const json_t *summary, uint32_t index)
{
    const struct profile_facts *facts = &profile->facts;
    const json_t *event = json_array_get(json_object_get(summary, "events"), index), *finding;
    char *title = describe_profile(profile, &facts->events.items[index]),
         *timing = describe_timing(facts, &facts->events.items[index]);

    fprintf(stream, "%s%s%s%s\n", index ? "\n" : "", title, *timing ? ": " : "", timing);
    quality_print(stream, facts, index, TOPIC_COUNTS);
    fputc('\n', stream);
    for_first_rows (finding, summary, "findings", index ? 0 : SIZE_MAX)
        fprintf(stream, "%s\n", json_string_value(finding));
    if (*json_get_text(event, "empty"))
        fprintf(stream, "No samples: %s.\n", json_get_text(event, "empty"));
    else
        print_total(stream, event, facts->period.length);
    print_line(stream, summary_describe_parts(event));
    if (!index) {
        print_line(stream, summary_describe_pauses(&facts->pauses));
        print_causes(stream, json_object_get(summary, "pauses"));
    }
    print_tables(stream, event, facts->period.start);
    free(title);
    free(timing);
}

void write_summary(FILE *stream, struct view *view)
{
    json_t *summary = summarise(view);

    for (uint32_t index = 0; index < view->profile->facts.events.count; index++)
        print_event(stream, view->profile, summary, index);
    json_decref(summary);
}
