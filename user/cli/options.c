#include "cli/options.h"

#include <argp.h>
#include <ctype.h>

#include "base/clock.h"
#include "base/log.h"

enum {
    KEY_LINES = 256,
    KEY_ALL_FRAMES,
    KEY_TOTAL,
    KEY_STATS,
    KEY_PRECISE,
    KEY_BTF,
    KEY_STATE,
    KEY_PER_TICK,
    KEY_SHOW_STATE
};
enum { DEFAULT_INTERVAL_MS = 10, SHORTEST_INTERVAL_US = 50 };

static const struct argp_option option_table[] = {
    {NULL, 0, NULL, 0, "Recording:", 1},
    {"event", 'e', "EVENT", 0,
     "cpu (default); wall, for all threads whether they run or not; or offcpu, for the time that they do not",
     0},
    {"duration", 'd', "TIME", 0,
     "Stop after 30 (seconds), 500ms or 5m; by default at Ctrl-C or when the target exits", 0},
    {"interval", 'i', "TIME", 0, "Time between samples, such as 200us; 10ms by default", 0},
    {"state", KEY_STATE, "LIST", 0, "Sample only threads in these states: java, native, vm, blocked", 0},
    {"threads-per-tick", KEY_PER_TICK, "N", 0,
     "Take at most N samples on each tick, or so many for each state, as in java=5,native=1. --total makes "
     "up for the rest",
     0},
    {"precise", KEY_PRECISE, NULL, 0,
     "Make inlined leaves exact in code that is compiled from now on. Sets DebugNonSafepoints in the JVM "
     "until the end",
     0},
    {"btf", KEY_BTF, "FILE", 0, "The BTF of a kernel that has none built in", 0},
    {NULL, 0, NULL, 0, "Output:", 2},
    {"file", 'f', "FILE", 0,
     "Write .html, .collapsed, .folded or .txt; repeatable. - is standard output, %p the pid and %t the "
     "time. By default "
     "the hottest methods are printed",
     0},
    {"output", 'o', "FORMAT", 0, "html, collapsed or text, whatever the extension", 0},
    {"threads", 't', NULL, 0, "Put each thread's name under its stacks", 0},
    {"show-state", KEY_SHOW_STATE, NULL, 0,
     "Put the thread's state under each stack, such as [blocked: park, sleeping]", 0},
    {"annotate", 'a', NULL, 0, "Mark Java frames: _[0] interpreted, _[1] C1, _[j] compiled, _[i] inlined", 0},
    {"lines", KEY_LINES, NULL, 0, "End Java frames in :LINE", 0},
    {"all-frames", KEY_ALL_FRAMES, NULL, 0,
     "Keep the native frames under the first Java frame, and the VM's call plumbing", 0},
    {"include", 'I', "GLOB", 0, "Keep only stacks with a matching frame; repeatable", 0},
    {"exclude", 'X', "GLOB", 0, "Drop stacks with a matching frame; repeatable", 0},
    {"total", KEY_TOTAL, NULL, 0, "Sum nanoseconds instead of counting samples", 0},
    {"stats", KEY_STATS, "FILE", 0, "Write the counts of whole, broken and lost samples as JSON", 0},
    {0},
};

uint64_t options_parse_time(const char *text, uint64_t bare_unit)
{
    const struct {
        const char *suffix;
        uint64_t nanoseconds;
    } units[] = {{"", bare_unit}, {"ns", 1},          {"us", MICROSECOND}, {"ms", MILLISECOND},
                 {"s", SECOND},   {"m", 60 * SECOND}, {"h", 3600 * SECOND}};
    const char *suffix = text + strspn(text, "0123456789.");
    char *end;
    double number = strtod(text, &end);

    for (size_t i = 0; i < ARRAY_LENGTH(units) && end == suffix; i++) {
        double nanoseconds = number * (double)units[i].nanoseconds + 0.5;
        if (strcmp(suffix, units[i].suffix) == 0 && nanoseconds < (double)(INT64_MAX / 2))
            return (uint64_t)nanoseconds;
    }
    return 0;
}

#define refuse(...) (log_line(__VA_ARGS__), exit(EXIT_USAGE))

static enum event parse_event(const char *name)
{
    for (enum event event = 0; event < EVENT_COUNT; event++)
        if (strcmp(name, event_name(event)) == 0)
            return event;
    refuse("unknown event '%s'; use cpu, wall or offcpu", name);
}

static enum jvm_state parse_state(const char *name)
{
    for (enum jvm_state state = 0; state < JVM_STATE_COUNT; state++)
        if (strcasecmp(name, jvm_state_name(state)) == 0)
            return state;
    refuse("unknown state '%s'; use java, native, vm or blocked", name);
}

static void parse_states(char *list, struct selection *selection)
{
    bool is_first = !memchr(selection->is_dropped, true, sizeof(selection->is_dropped));

    for (size_t state = 0; is_first && state < JVM_STATE_COUNT; state++)
        selection->is_dropped[state] = true;
    for (const char *name; (name = strsep(&list, ","));)
        selection->is_dropped[parse_state(name)] = false;
}

static size_t parse_limit(const char *text)
{
    size_t limit = text[strspn(text, "0123456789")] ? 0 : strtoul(text, NULL, 10);

    if (!limit)
        refuse(
            "'%s' is no number of threads; write --threads-per-tick 5, or --threads-per-tick java=5,native=1",
            text);
    return limit;
}

static void parse_limits(char *list, struct selection *selection)
{
    selection->per_tick = strchr(list, '=') ? 0 : parse_limit(list);
    for (char *limit; !selection->per_tick && (limit = strsep(&list, ","));) {
        enum jvm_state state = parse_state(strsep(&limit, "="));
        selection->per_tick_in[state] = parse_limit(limit ? limit : "");
    }
}

static void check(const struct record_options *options)
{
    const struct selection *selection = &options->selection;

    for (size_t state = 0; state < JVM_STATE_COUNT; state++)
        if (options->event == EVENT_OFF_CPU && (selection->per_tick || selection->per_tick_in[state]))
            refuse("offcpu has no ticks for --threads-per-tick to limit; use it with cpu or wall");
    if (options->command && !options->command[0])
        refuse("no command follows --; try 'hotwalk -- java -jar app.jar'");
    if (options->command && options->targets.count)
        refuse("both '%s' and a command were given; give one or the other", options->targets.items[0]);
    if (!options->command && !options->targets.count)
        refuse("no target; give a pid, a main class or -- COMMAND, or see 'hotwalk --help'");
    vector_for_each (path, &options->paths)
        if (!options->format && !writer_by_path(*path))
            refuse(
                "no format has the extension of '%s'; use .html, .collapsed or .txt, or choose one with -o",
                *path);
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct record_options *options = state->input;

    switch (key) {
    case 'e':
        options->event = parse_event(argument);
        break;
    case 'd':
        if (!(options->duration = options_parse_time(argument, SECOND)))
            refuse("'%s' is no duration; write it like -d 30, -d 500ms or -d 5m", argument);
        break;
    case 'i':
        if ((options->interval = options_parse_time(argument, 1)) < SHORTEST_INTERVAL_US * MICROSECOND)
            refuse(
                "'%s' is no interval of %dus or more (a bare number is nanoseconds); write it like -i 10ms",
                argument, SHORTEST_INTERVAL_US);
        break;
    case 'f':
        vector_push(&options->paths, argument);
        break;
    case 'o':
        if (!(options->format = writer_by_name(argument)))
            refuse("unknown format '%s'; use html, collapsed or text", argument);
        break;
    case 't':
        options->view.by_thread = true;
        break;
    case 'a':
        options->view.with_kinds = true;
        break;
    case 'I':
        vector_push(&options->view.included, argument);
        break;
    case 'X':
        vector_push(&options->view.excluded, argument);
        break;
    case KEY_LINES:
        options->view.with_lines = true;
        break;
    case KEY_ALL_FRAMES:
        options->view.with_all_frames = true;
        break;
    case KEY_TOTAL:
        options->view.sums_weights = true;
        break;
    case KEY_STATS:
        options->stats_path = argument;
        break;
    case KEY_STATE:
        parse_states(argument, &options->selection);
        break;
    case KEY_PER_TICK:
        parse_limits(argument, &options->selection);
        break;
    case KEY_SHOW_STATE:
        options->view.by_state = true;
        break;
    case KEY_BTF:
        options->btf_path = argument;
        break;
    case KEY_PRECISE:
        options->is_precise = true;
        break;
    case ARGP_KEY_ARG:
        vector_push(&options->targets, argument);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

void options_parse(int argc, char **argv, struct record_options *options)
{
    static const struct argp parser = {
        .options = option_table,
        .parser = parse_option,
        .args_doc = "[record] PID...\n[record] MAIN_CLASS\n[record] -- COMMAND...",
        .doc = "Profiles a HotSpot JVM from outside: no agent, flag, signal or safepoint.\v"
               "Other commands:\n  hotwalk dump PID       prints every thread's stack, even of a stuck JVM\n"
               "  hotwalk doctor [PID]   says what keeps hotwalk from working here\n\n"
               "Examples:\n"
               "  sudo hotwalk -d 30 -f profile.html 4711\n"
               "  sudo hotwalk -t -f threads.collapsed com.example.Server\n"
               "  sudo hotwalk -i 1ms -- java -jar app.jar",
    };
    int own = 1;

    *options = (struct record_options){.interval = DEFAULT_INTERVAL_MS * MILLISECOND};
    while (own < argc && strcmp(argv[own], "--") != 0)
        own++;
    if (own < argc)
        options->command = argv + own + 1;
    argp_parse(&parser, own, argv, 0, NULL, options);
    check(options);
    /* An absence may last any time, so their number says little. */
    options->view.sums_weights |= options->event == EVENT_OFF_CPU;
    if (!options->paths.count)
        vector_push(&options->paths, "-");
}

void options_free(struct record_options *options)
{
    vector_free(&options->paths);
    vector_free(&options->targets);
    vector_free(&options->view.included);
    vector_free(&options->view.excluded);
}
