/* The commands that read profiles: report and diff. */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "analysis/comparison.h"
#include "base/json.h"
#include "capture/catalog.h"
#include "cli/commands.h"
#include "cli/outputs.h"
#include "events/table.h"
#include "input/input.h"
#include "profile/merge.h"

enum { MOST_REPEATED_SAMPLES = 50000000 };
enum { KEY_COMPARE = 256, KEY_FAIL_ABOVE };
enum { EXIT_GROWN = 3 };

struct reporter {
    word_list inputs, events;
    struct file_options files;
    struct view_options view;
    struct outputs outputs;
    struct profile profile;

    /* Only for diff */
    bool has_other_events; /* than the one that it compares */
    size_t whole_runs;     /* among its sides */
    double allowed_growth; /* as a part of the old total; negative for any */
};

static enum basis parse_basis(const char *name)
{
    for (enum basis basis = BASIS_TOTALS; basis <= BASIS_SHARES; basis++)
        if (strcmp(name, basis_name(basis)) == 0)
            return basis;
    refuse("cannot compare '%s'; use --compare totals, rates or shares", name);
}

static double parse_percentage(const char *text)
{
    char *end;
    double percent = strtod(text, &end);

    if (end == text || end != text + strspn(text, "0123456789.") || strcmp(end, "%") != 0)
        refuse("'%s' is no percentage; write it like --fail-above 25%%", text);
    return percent / 100;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct reporter *reporter = state->input;

    if (key == 'e')
        for (const char *name; (name = strsep(&argument, ","));)
            vector_push(&reporter->events, name);
    else if (key == KEY_COMPARE)
        reporter->view.basis = parse_basis(argument);
    else if (key == KEY_FAIL_ABOVE)
        reporter->allowed_growth = parse_percentage(argument);
    else if (key == ARGP_KEY_ARG)
        vector_push(&reporter->inputs, argument);
    else if (key == ARGP_KEY_INIT)
        memcpy(state->child_inputs, (void *[]){&reporter->files, &reporter->view}, 2 * sizeof(void *));
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static void parse(struct reporter *reporter, int argc, char **argv, const char *usage, const char *purpose)
{
    enum { OPTIONS_OF_DIFF = 2 };
    static const struct argp_option options[] = {
        {"compare", KEY_COMPARE, "BASIS", 0,
         "totals (default for two whole runs of a command), rates (for other recordings) or shares", 1},
        {"fail-above", KEY_FAIL_ABOVE, "PERCENT", 0,
         "Exit with 3 if the total has grown by more than this, such as 25%, and by more than sampling noise",
         1},
        {"event", 'e', "EVENT,...", 0, "Take only these of the files' events", 1},
        {0}};
    const struct argp parser = {
        .options = options + (reporter->view.is_comparison ? 0 : OPTIONS_OF_DIFF),
        .parser = parse_option,
        .children = (const struct argp_child[]){{&file_parser, 0, "Output:", 2},
                                                {&view_parser, 0, "Stacks:", 3},
                                                {0}},
        .args_doc = usage,
        .doc = purpose,
    };

    argp_parse(&parser, argc, argv, 0, NULL, reporter);
    /* What is in a file has been trimmed already. */
    reporter->view.with_all_frames = true;
    signal(SIGPIPE, SIG_IGN);
}

/* A file from another tool may have an event of any name, so those that -e asks for count too. */
static bool is_event(const void *reporter, const char *name)
{
    struct source counter;

    vector_for_each (wanted, &((const struct reporter *)reporter)->events)
        if (strcmp(*wanted, name) == 0 && strcmp(name, UNNAMED_EVENT) != 0)
            return true;
    return catalog_find_counter(name, &counter);
}

/* A collapsed file counts for the event of the pprof files, so those come first. */
static int read_files(const struct reporter *reporter, const char *const *paths, size_t count,
                      struct profile *profile)
{
    VECTOR(struct input) texts = {0};
    int error = 0;

    for (size_t i = 0; i < count && !error; i++) {
        struct input input;
        error = input_load(&input, paths[i]);
        input.has_two_sides = reporter->view.is_comparison && reporter->inputs.count == 1;
        input.is_event = is_event;
        input.context = reporter;
        if (!error && input_is_text(&input) && !profile->facts.events.count) {
            vector_push(&texts, input);
            continue;
        }
        error = error ? error : input_read(&input, profile);
        input_free(&input);
    }
    vector_for_each (input, &texts) {
        error = error ? error : input_read(input, profile);
        input_free(input);
    }
    vector_free(&texts);
    if (!profile->facts.events.count) {
        struct event_spec unnamed = event_table_foreign(UNNAMED_EVENT, UNIT_COUNT);
        event_specs_add(&profile->facts.events, &unnamed);
    }
    if (!error && profile->facts.decimals)
        log_line("%s %s fractions, so all values are multiplied by 10^%u; shares stay the same",
                 count == 1 ? paths[0] : "the files", count == 1 ? "has" : "have", profile->facts.decimals);
    return error;
}

/* Returns its index, or reports that there is none and returns -1. Files that name no event pass for any. */
static int find_event(const struct profile *profile, const char *name, const char *source)
{
    const struct event_specs *events = &profile->facts.events;
    int index = event_specs_find_name(
        events,
        events->count == 1 && strcmp(events->items[0].name, UNNAMED_EVENT) == 0 ? UNNAMED_EVENT : name);

    if (index >= 0)
        return index;
    char *known = alloc_printf("%s", events->items[0].name);
    for (size_t i = 1; i < events->count; i++) {
        char *longer = alloc_printf("%s, %s", known, events->items[i].name);
        free(known);
        known = longer;
    }
    log_line("%s has no event '%s'; choose from %s", source, name, known);
    free(known);
    return -1;
}

static void set_title(struct profile *profile, char *title)
{
    profile->facts.title = pool_intern_text(&profile->names.strings, title);
    free(title);
}

static int select_events(struct reporter *reporter)
{
    struct profile all = reporter->profile;
    uint32_t chosen = 0;
    int index = 0;

    reporter->profile = (struct profile){.keeps_moments = all.keeps_moments, .facts.is_imported = true};
    for (size_t i = 0; i < reporter->events.count &&
                       (index = find_event(&all, reporter->events.items[i], "the input")) >= 0;
         i++) {
        /* As from a pprof file, a single event gets no root frame. */
        all.facts.events.items[index].is_from_collapsed = false;
        event_specs_add(&reporter->profile.facts.events, &all.facts.events.items[index]);
        chosen |= 1U << index;
    }
    profile_merge_events(&reporter->profile, &all, chosen);
    profile_free(&all);
    return index < 0 ? -ENOENT : 0;
}

static int require_few_samples(const struct reporter *reporter)
{
    const struct profile *profile = &reporter->profile;
    uint64_t samples = 0;

    for (size_t entry = 0; entry < profile->values.count; entry++)
        samples += event_table_jfr_type(profile_event_of(profile, profile_key_at(profile, entry)), WAIT_NONE)
                           ->is_per_sample
                       ? profile->values.items[entry].samples
                       : 0;
    if (samples <= MOST_REPEATED_SAMPLES || !outputs_needs(&reporter->outputs, OUTPUT_CHUNKED).is_wanted)
        return 0;
    return log_failure(EFBIG,
                       "a JFR file has an event for each sample, and these are over %d; write pprof instead",
                       MOST_REPEATED_SAMPLES);
}

static bool has_grown_too_much(struct reporter *reporter)
{
    struct view view;

    if (reporter->allowed_growth < 0)
        return false;
    view_open(&view, &reporter->profile, &reporter->view);
    json_t *comparison = comparison_of(&view);
    const json_t *total = json_object_get(comparison, "total");
    double growth = json_get_real(total, "change"), old = json_get_real(total, "old");
    bool has_grown = growth > reporter->allowed_growth * old && growth > json_get_real(total, "noise");
    if (has_grown && old > 0)
        log_line("the total has grown by %.1f%%, which is more than %g%% and more than sampling noise",
                 100 * growth / old, 100 * reporter->allowed_growth);
    else if (has_grown)
        log_line("the total has grown from nothing, by more than sampling noise");
    json_decref(comparison);
    view_close(&view);
    return has_grown;
}

static int conclude(struct reporter *reporter, bool has_failed)
{
    bool has_grown = false;

    if (!has_failed) {
        outputs_explain_emptiness(&reporter->outputs, &reporter->profile, &reporter->view);
        outputs_write(&reporter->outputs, OUTPUT_ALL, &reporter->profile, &reporter->view);
        has_grown = reporter->view.is_comparison && has_grown_too_much(reporter);
    }
    outputs_close(&reporter->outputs);
    profile_free(&reporter->profile);
    vector_free(&reporter->inputs);
    vector_free(&reporter->events);
    vector_free(&reporter->files.paths);
    options_free_view(&reporter->view);
    return has_failed || reporter->outputs.has_failed ? EXIT_FAILURE : has_grown ? EXIT_GROWN : EXIT_SUCCESS;
}

int report_main(int argc, char **argv)
{
    struct reporter reporter = {0};
    int error = 0;

    parse(&reporter, argc, argv, "report FILE...",
          "Merges, filters and converts pprof and collapsed files, from hotwalk or from other "
          "tools.\vExamples:\n"
          "  hotwalk report cpu.pb.gz -f cpu.html\n"
          "  hotwalk report -e alloc --total -I 'com/example/*' profiles/*.pb.gz");
    if (!reporter.inputs.count)
        refuse("no file to read; try 'hotwalk report profile.pb.gz -f profile.html'");
    vector_for_each (path, &reporter.files.paths)
        error = error ? error
                      : outputs_add(&reporter.outputs, *path, options_format_of(&reporter.files, *path),
                                    getpid());
    reporter.profile.keeps_moments = outputs_needs(&reporter.outputs, OUTPUT_ALL).has_times;

    bool has_failed =
        error || read_files(&reporter, reporter.inputs.items, reporter.inputs.count, &reporter.profile) ||
        (reporter.events.count && select_events(&reporter)) || require_few_samples(&reporter);
    if (!pool_last_id(&reporter.profile.processes))
        set_title(&reporter.profile, alloc_printf("%s%s", basename(reporter.inputs.items[0]),
                                                  reporter.inputs.count > 1 ? " and others" : ""));
    return conclude(&reporter, has_failed);
}

/* Without -e, the new side has the event that the old side has first. */
static int read_side(struct reporter *reporter, size_t side, char wanted[EVENT_NAME_SIZE])
{
    const char *path = reporter->inputs.items[side];
    struct profile profile = {0};
    int index = read_files(reporter, &path, 1, &profile) ? -1
                : *wanted                                ? find_event(&profile, wanted, path)
                                                         : 0;

    if (index >= 0) {
        struct event_spec *event = &profile.facts.events.items[index];
        if (strcmp(event->name, UNNAMED_EVENT) != 0)
            memcpy(wanted, event->name, EVENT_NAME_SIZE);
        reporter->view.durations[side] = profile.facts.period.length;
        reporter->whole_runs += profile.facts.is_whole_run;
        reporter->has_other_events |= profile.facts.events.count > 1;
        snprintf(event->name, sizeof(event->name), side ? "new" : "old");
        event_specs_add(&reporter->profile.facts.events, event);
        profile_merge_events(&reporter->profile, &profile, 1U << index);
    }
    profile_free(&profile);
    return index < 0 ? -EINVAL : 0;
}

static int read_sides(struct reporter *reporter)
{
    const char *const *paths = reporter->inputs.items;
    char event[EVENT_NAME_SIZE];

    if (reporter->inputs.count == 1) {
        set_title(&reporter->profile, alloc_printf("the changes in %s", basename(paths[0])));
        return read_files(reporter, paths, 1, &reporter->profile);
    }
    snprintf(event, sizeof(event), "%s", reporter->events.count ? reporter->events.items[0] : "");
    if (read_side(reporter, 0, event) || read_side(reporter, 1, event))
        return -EINVAL;
    reporter->profile.facts.period = (struct period){0};
    set_title(&reporter->profile,
              alloc_printf("the changes%s%s from %s to %s", reporter->has_other_events ? " in " : "",
                           reporter->has_other_events ? event : "", basename(paths[0]), basename(paths[1])));
    return 0;
}

static int choose_basis(struct reporter *reporter)
{
    struct view_options *view = &reporter->view;
    const struct event_specs *sides = &reporter->profile.facts.events;
    bool has_one_unit = sides->items[0].unit == sides->items[sides->count - 1].unit,
         has_durations = view->durations[0] && view->durations[1];

    if (view->basis == BASIS_UNSET)
        view->basis = !has_one_unit || !has_durations ? BASIS_SHARES
                      : reporter->whole_runs == 2     ? BASIS_TOTALS
                                                      : BASIS_RATES;
    if (view->basis != BASIS_SHARES && !has_one_unit)
        return log_failure(
            EINVAL,
            "the two files have different units, so only their shares can be compared; use --compare shares");
    if (view->basis == BASIS_RATES && !has_durations)
        return log_failure(EINVAL, "a file does not say how long it was recorded, so it has no rates; use "
                                   "--compare totals or shares");
    if (view->basis == BASIS_SHARES && reporter->allowed_growth >= 0)
        return log_failure(EINVAL, "shares always add up to the same, so --fail-above has nothing to judge; "
                                   "give two pprof files, or use --compare totals");
    return 0;
}

int diff_main(int argc, char **argv)
{
    static const struct format changes = {.write = write_changes},
                               changes_as_json = {.write = write_changes_json};
    struct reporter reporter = {
        .view.is_comparison = true, .profile.facts.is_imported = true, .allowed_growth = -1};
    int error = 0;

    parse(&reporter, argc, argv, "diff OLD NEW\ndiff FILE",
          "Compares two pprof or collapsed files, and says where the growth begins: as text, JSON or a flame "
          "graph. A single file has both values on each line, as difffolded.pl writes.\v"
          "Examples:\n  hotwalk diff before.pb.gz after.pb.gz\n  hotwalk diff before.collapsed "
          "after.collapsed -f changes.html\n  hotwalk diff --fail-above 25% main.pb.gz branch.pb.gz");
    if (!reporter.inputs.count || reporter.inputs.count > 2 || reporter.events.count >= reporter.inputs.count)
        refuse("diff compares one event in two files; try 'hotwalk diff old.pb.gz new.pb.gz'");
    vector_for_each (path, &reporter.files.paths) {
        const struct format *format = options_format_of(&reporter.files, *path);
        const struct format *own = format->write == write_page           ? format
                                   : format->write == write_summary      ? &changes
                                   : format->write == write_summary_json ? &changes_as_json
                                                                         : NULL;
        if (!own)
            refuse("diff cannot write %s; use html, text or json", format->names[0]);
        error = error ? error : outputs_add(&reporter.outputs, *path, own, getpid());
    }
    return conclude(&reporter, error || read_sides(&reporter) || choose_basis(&reporter));
}
