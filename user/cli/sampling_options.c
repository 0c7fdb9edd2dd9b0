#include "base/clock.h"
#include "cli/intervals.h"
#include "events/table.h"

enum { KEY_PRECISE = 256, KEY_BTF, KEY_STATE, KEY_PER_TICK, KEY_ALL_JVMS, KEY_CGROUP, KEY_MIN_WAIT };

static const struct argp_option option_table[] = {
    {"event", 'e', "EVENT,...", 0,
     "cpu (default), wall, offcpu, alloc, lock, lock-owner, exception, safepoint, a perf event, "
     "CATEGORY:TRACEPOINT or "
     "LIBRARY:FUNCTION; see 'hotwalk list'",
     0},
    {"duration", 'd', "TIME", 0,
     "Stop after 30 (seconds), 500ms or 5m; by default at Ctrl-C or when the target exits", 0},
    {"interval", 'i', "INTERVAL", 0,
     "Between samples: a time (10ms by default), bytes for alloc (512k), or a count for other events; "
     "repeatable",
     0},
    {"all-jvms", KEY_ALL_JVMS, NULL, 0,
     "Take every JVM that can be seen, now and as they start; with -- COMMAND, such as a build that uses a "
     "daemon, until that ends",
     0},
    {"cgroup", KEY_CGROUP, "PATH", 0, "The same within a control group", 0},
    {"state", KEY_STATE, "LIST", 0, "Sample only threads in these states: java, native, vm, blocked", 0},
    {"threads-per-tick", KEY_PER_TICK, "N", 0,
     "Take at most N samples on each tick, or so many for each state, as in java=5,native=1. --total makes "
     "up for the rest",
     0},
    {"min-wait", KEY_MIN_WAIT, "TIME", 0,
     "Under offcpu and the lock events, keep only the waits that last this long, such as 50ms", 0},
    {"precise", KEY_PRECISE, NULL, 0,
     "Have the JVM record inlined leaves, only in code that it compiles from now on. Sets DebugNonSafepoints "
     "until the end",
     0},
    {"btf", KEY_BTF, "FILE", 0, "The BTF of a kernel that has none built in", 0},
    {0},
};

static void parse_events(char *list, struct event_specs *events)
{
    for (const char *name; (name = strsep(&list, ","));)
        if (event_table_choose(name, events))
            exit(EXIT_USAGE);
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
    size_t limit = options_parse_count(text);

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

static bool has_ticks(const struct event_specs *events)
{
    for (size_t i = 0; i < events->count; i++)
        if (events->items[i].traits->has_ticks)
            return true;
    return false;
}

static bool has_waits(const struct event_specs *events)
{
    for (size_t i = 0; i < events->count; i++)
        if (events->items[i].traits->is_duration)
            return true;
    return false;
}

static void check(struct sampling_options *options)
{
    const struct selection *selection = &options->recording.selection;
    struct event_specs *events = &options->recording.events;

    if (!events->count)
        event_table_choose(event_table_at(0)->name, events);
    intervals_apply(options);
    for (size_t state = 0; state < JVM_STATE_COUNT; state++)
        if ((selection->per_tick || selection->per_tick_in[state]) && !has_ticks(events))
            refuse("%s has no ticks for --threads-per-tick to limit; use it with cpu or wall",
                   events->items[0].name);
    if (selection->shortest_wait && !has_waits(events))
        refuse("%s has no single waits for --min-wait to choose from; use it with lock or offcpu",
               events->items[0].name);
    if (options->command && !options->command[0])
        refuse("no command follows --; try 'hotwalk -- java -jar app.jar'");
    if (options->command && options->targets.count)
        refuse("both '%s' and a command were given; give one or the other", options->targets.items[0]);
    if (!!options->targets.count + !!options->cgroup + options->has_all_jvms > 1)
        refuse("--all-jvms and --cgroup take the place of other targets; give only one kind");
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct sampling_options *options = state->input;

    switch (key) {
    case 'e':
        parse_events(argument, &options->recording.events);
        break;
    case 'd':
        if (!(options->duration = options_parse_time(argument, SECOND)))
            refuse("'%s' is no duration; write it like -d 30, -d 500ms or -d 5m", argument);
        break;
    case 'i':
        vector_push(&options->intervals, argument);
        break;
    case KEY_ALL_JVMS:
        options->has_all_jvms = true;
        break;
    case KEY_CGROUP:
        options->cgroup = argument;
        break;
    case KEY_STATE:
        parse_states(argument, &options->recording.selection);
        break;
    case KEY_PER_TICK:
        parse_limits(argument, &options->recording.selection);
        break;
    case KEY_MIN_WAIT:
        if (strspn(argument, "0123456789.") == strlen(argument) ||
            !(options->recording.selection.shortest_wait = options_parse_time(argument, 1)))
            refuse("'%s' is no time with a unit; write it like --min-wait 50ms", argument);
        break;
    case KEY_BTF:
        options->recording.btf_path = argument;
        break;
    case KEY_PRECISE:
        options->recording.targets.is_precise = true;
        break;
    case ARGP_KEY_ARG:
        vector_push(&options->targets, argument);
        break;
    case ARGP_KEY_END:
        check(options);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

const struct argp sampling_parser = {.options = option_table, .parser = parse_option};

void options_parse_with_command(const struct argp *parser, int argc, char **argv, void *input,
                                struct sampling_options *sampling)
{
    int own = 1;

    while (own < argc && strcmp(argv[own], "--") != 0)
        own++;
    if (own < argc)
        sampling->command = argv + own + 1;
    argp_parse(parser, own, argv, 0, NULL, input);
}

bool options_have_target(const struct sampling_options *options)
{
    return options->command || options->targets.count || options_are_for_several(options);
}

bool options_are_for_several(const struct sampling_options *options)
{
    return options->targets.count > 1 || options->cgroup || options->has_all_jvms;
}

bool options_are_only_for_command(const struct sampling_options *options)
{
    return options->command && !options_are_for_several(options);
}

void options_free_sampling(struct sampling_options *options)
{
    vector_free(&options->intervals);
    vector_free(&options->targets);
}
