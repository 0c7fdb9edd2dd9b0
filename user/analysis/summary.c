#include "analysis/summary.h"

#include <inttypes.h>

#include "analysis/charges.h"
#include "analysis/quantities.h"
#include "analysis/waits.h"
#include "base/clock.h"
#include "base/json.h"

enum { MOST_ROWS = 30, MOST_PATHS = 10, PATH_LENGTH = 4 };

/* From these on, a part of the time or a single pause is worth a sentence. */
static const double PAUSE_SHARE = 0.05, COLLECTOR_SHARE = 0.25, COMPILER_SHARE = 0.4;
enum { LONG_PAUSE_MS = 200 };

/* The innermost frames that are the application's, leaf first, and what the first has called. */
struct folded_path {
    text_id callee, frames[PATH_LENGTH];
    uint32_t has_more;
};

struct sums {
    struct view *view;
    struct roles roles;
    struct pools pools;
    uint64_t total, idle, parts[PART_COUNT];
    bool has_java;
    struct charges charges;
    struct tally methods, classes, labels[LABEL_KINDS];
    struct pool paths;
    struct tally path_values; /* by the path's id */
};

static void add_path(struct sums *sums, size_t entry, const frame_list *frames, size_t own, uint64_t value)
{
    struct folded_path path = {.callee = charges_find_callee(sums->view, frames, own)};
    size_t length = 0;

    for (size_t i = own; i < frames->count && !path.has_more; i++) {
        text_id name = view_frame(sums->view, frames->items[i])->name;
        /* A recursion is folded into one step. */
        if (!roles_is_own(&sums->roles, frames->items[i]) || (length && path.frames[length - 1] == name))
            continue;
        if (length == PATH_LENGTH)
            path.has_more = true;
        else
            path.frames[length++] = name;
    }
    tally_add(&sums->path_values, pool_intern(&sums->paths, &path, sizeof(path)), entry, value, true);
}

static void add_labels(struct sums *sums, size_t entry, uint64_t value)
{
    struct view *view = sums->view;
    const struct label_set *labels = profile_labels_of(view->profile, profile_key_at(view->profile, entry));

    for (enum label_kind kind = 0; kind < LABEL_KINDS; kind++) {
        text_id text = kind == LABEL_THREAD ? pools_row_of(&sums->pools, labels->values[kind])
                       : view->options->by_label[kind] && label_traits[kind].is_listed_in_summary
                           ? view_label(view, entry, kind).text
                           : 0;
        if (text)
            tally_add(&sums->labels[kind], text, entry, value, true);
    }
}

static void add_entry(struct sums *sums, size_t entry, const frame_list *frames)
{
    struct view *view = sums->view;
    struct stack_roles roles = roles_of_stack(&sums->roles, entry, frames);
    uint64_t value = view->profile->values.items[entry].weight;

    /* Whoever asks for a thread wants to see it, also if it is idle. */
    if (roles.is_idle && !view_has_filters(view->options)) {
        sums->idle += value;
        return;
    }
    sums->total += value;
    sums->parts[roles.part] += value;
    sums->has_java |= roles.has_java || roles.part != PART_VM;
    tally_add_stack(&sums->methods, view, entry, frames, value);
    if (view_frame(view, frames->items[0])->kind == FRAME_CLASS)
        tally_add(&sums->classes, view_frame(view, frames->items[0])->text, entry, value, true);
    add_labels(sums, entry, value);
    if (roles.own < frames->count) {
        charges_add(&sums->charges, &sums->roles, entry, frames, roles.own, value);
        add_path(sums, entry, frames, roles.own, value);
    }
}

static json_t *list_rows(const struct view *view, struct tally *tally, bool has_totals)
{
    json_t *rows = json_array();

    tally_sort(tally, false);
    for (size_t i = 0; i < tally->counts.count && i < MOST_ROWS && tally->counts.items[i].self; i++) {
        const struct count *count = &tally->counts.items[i];
        json_t *row =
            json_pack("{s:s, s:I}", "name", view_text(view, count->text), "value", (json_int_t)count->self);
        if (has_totals)
            json_set_number(row, "total", count->total);
        json_array_append_new(rows, row);
    }
    return rows;
}

static json_t *list_own_methods(struct sums *sums)
{
    json_t *rows = list_rows(sums->view, &sums->charges.methods, true);

    for (size_t i = 0; i < json_array_size(rows); i++)
        charges_describe(&sums->charges, sums->view, sums->charges.methods.counts.items[i].text,
                         json_array_get(rows, i));
    return rows;
}

static json_t *list_threads(struct sums *sums)
{
    struct tally *tally = &sums->labels[LABEL_THREAD];
    json_t *rows = list_rows(sums->view, tally, false);

    for (size_t i = 0; i < json_array_size(rows); i++)
        json_set_number(json_array_get(rows, i), "threads",
                        pools_count_threads(&sums->pools, tally->counts.items[i].text));
    return rows;
}

static json_t *list_paths(struct sums *sums)
{
    json_t *rows = json_array();

    tally_sort(&sums->path_values, false);
    for (size_t i = 0; i < sums->path_values.counts.count && i < MOST_PATHS; i++) {
        const struct count *count = &sums->path_values.counts.items[i];
        const struct folded_path *path = pool_bytes(&sums->paths, count->text);
        json_t *frames = path->has_more ? json_pack("[s]", "...") : json_array();
        for (size_t step = PATH_LENGTH; step--;)
            if (path->frames[step])
                json_array_append_new(frames, json_string(view_text(sums->view, path->frames[step])));
        if (path->callee)
            json_array_append_new(frames, json_string(view_text(sums->view, path->callee)));
        json_array_append_new(rows,
                              json_pack("{s:o, s:I}", "frames", frames, "value", (json_int_t)count->self));
    }
    return rows;
}

/* Only time can be divided among the JVM's parts. */
static json_t *list_parts(const struct sums *sums, const struct event_spec *event)
{
    json_t *rows = json_array();
    bool has_parts =
        sums->has_java && !sums->classes.total && !event->traits->is_duration && event->unit != UNIT_BYTES;

    for (enum part part = 0; has_parts && part < PART_COUNT; part++)
        json_array_append_new(
            rows, json_pack("{s:s, s:I}", "name", part_name(part), "value", (json_int_t)sums->parts[part]));
    return rows;
}

static void free_sums(struct sums *sums)
{
    roles_close(&sums->roles);
    pools_free(&sums->pools);
    charges_free(&sums->charges);
    tally_free(&sums->methods);
    tally_free(&sums->classes);
    for (enum label_kind kind = 0; kind < LABEL_KINDS; kind++)
        tally_free(&sums->labels[kind]);
    pool_free(&sums->paths);
    tally_free(&sums->path_values);
}

json_t *summary_of_event(struct view *view, uint32_t event)
{
    const struct event_spec *spec = &view->profile->facts.events.items[event];
    struct sums sums = {.view = view, .pools.view = view};
    frame_list frames = {0};

    roles_open(&sums.roles, view);
    for (size_t entry = 0; entry < view->profile->values.count; entry++)
        if (profile_key_at(view->profile, entry)->event == event && view_stack(view, entry, &frames))
            add_entry(&sums, entry, &frames);
    json_t *summary = json_pack(
        "{s:o, s:s, s:I, s:I, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "name",
        json_printable(spec->name), "unit", unit_name(spec->unit), "total", (json_int_t)sums.total, "idle",
        (json_int_t)sums.idle, "application", json_printable(sums.roles.packages.text), "parts",
        list_parts(&sums, spec), "application_methods", list_own_methods(&sums), "paths", list_paths(&sums),
        "methods", list_rows(view, &sums.methods, true), "classes", list_rows(view, &sums.classes, false),
        "threads", list_threads(&sums), "processes", list_rows(view, &sums.labels[LABEL_PROCESS], false),
        "longest_waits", waits_list_longest(&sums.roles, event));
    json_object_set_new(summary, "locks", waits_list_locks(&sums.roles, &sums.pools, event, &sums.classes));
    json_object_set_new(summary, "empty",
                        json_take_text(sums.total || sums.idle ? alloc_printf("%s", "")
                                                               : summary_explain_emptiness(view, event)));
    vector_free(&frames);
    free_sums(&sums);
    return summary;
}

static bool has_thread_matching(const struct profile *profile, const pattern_list *patterns)
{
    const struct view_options as_threads = {.threads = *patterns};

    for (thread_id id = 1; patterns->count && id <= pool_last_id(&profile->threads); id++)
        if (view_chooses_thread(&as_threads,
                                names_get_string(&profile->names, profile_get_thread(profile, id)->name)))
            return true;
    return false;
}

char *summary_explain_emptiness(const struct view *view, uint32_t event)
{
    const struct profile *profile = view->profile;
    const struct view_options *options = view->options;
    const char *usual = profile->facts.events.items[event].traits->when_empty;
    bool has_samples = false;

    for (size_t entry = 0; entry < profile->values.count; entry++)
        has_samples |= profile_key_at(profile, entry)->event == event;
    if (!has_samples || !view_has_filters(options))
        return alloc_printf("%s", profile->facts.is_imported ? "the input has none"
                                  : options->drops_short_waits &&
                                          profile->facts.events.items[event].traits->is_duration
                                      ? "no wait was as long as --min-wait"
                                  : usual ? usual
                                          : "the event did not happen");
    if (options->threads.count && !has_thread_matching(profile, &options->threads))
        return text_make_printable(
            alloc_printf(
                "no thread's name matches --thread '%s'; a pattern must match the whole name, as in 'http-*'",
                options->threads.items[0]),
            "");
    if (has_thread_matching(profile, &options->included))
        return alloc_printf("%s",
                            "-I looks at frames, but its pattern is a thread's name; use --thread for that");
    if (options->included.count && !options->excluded.count && !options->threads.count)
        return text_make_printable(
            alloc_printf(
                "no frame matches -I '%s'; a pattern must match a whole frame or class, as in '*HashMap*'",
                options->included.items[0]),
            "");
    return alloc_printf("%s", "the filters -I, -X and --thread leave no stack");
}

static void find_long_pauses(const struct pause_totals *pauses, json_t *findings)
{
    struct pause_group stops = pause_totals_sum(pauses, false), throttling = pause_totals_sum(pauses, true);
    double share = pauses->watched ? (double)stops.total / (double)pauses->watched : 0;

    if (share >= PAUSE_SHARE || stops.longest >= LONG_PAUSE_MS * MILLISECOND)
        json_array_append_new(findings, json_sprintf("Pauses are a problem: the JVM stood still for %.0f%% "
                                                     "of the time, and for %s at the longest.",
                                                     100 * share, quantity_of_time(stops.longest).text));
    if (throttling.total && (double)throttling.total >= PAUSE_SHARE * (double)pauses->watched)
        json_array_append_new(
            findings, json_sprintf("Throttling is a problem: the control group reached its CPU limit %" PRIu64
                                   " times, and its CPUs stood still for %s in all.",
                                   throttling.count, quantity_of_time(throttling.total).text));
}

static double share_of_part(const json_t *event, enum part part)
{
    return json_get_real(json_array_get(json_object_get(event, "parts"), part), "value") /
           json_get_real(event, "total");
}

json_t *summary_list_findings(const struct profile_facts *facts, const json_t *events)
{
    json_t *findings = json_array();
    const json_t *event;
    size_t index;

    find_long_pauses(&facts->pauses, findings);
    json_array_foreach (events, index, event) {
        if (!json_get_number(event, "total") || !facts->events.items[index].traits->is_cpu_time)
            continue;
        if (share_of_part(event, PART_COLLECTOR) >= COLLECTOR_SHARE)
            json_array_append_new(findings,
                                  json_sprintf("The collector takes %.0f%% of the CPU time: -e alloc shows "
                                               "what makes the garbage, and a larger heap may help.",
                                               100 * share_of_part(event, PART_COLLECTOR)));
        if (share_of_part(event, PART_COMPILER) >= COMPILER_SHARE)
            json_array_append_new(
                findings,
                json_sprintf("The compiler takes %.0f%% of the CPU time, so the JVM may still be warming up.",
                             100 * share_of_part(event, PART_COMPILER)));
    }
    return findings;
}
