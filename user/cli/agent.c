#include "agent/agent.h"

#include <ctype.h>

#include "base/clock.h"
#include "cli/commands.h"
#include "cli/intervals.h"
#include "cli/session.h"

enum {
    KEY_PERIOD = 256,
    KEY_DIRECTORY,
    KEY_MAX_SIZE,
    KEY_PYROSCOPE,
    KEY_OTLP,
    KEY_SERVICE,
    KEY_LABEL,
    KEY_CREDENTIALS,
    KEY_CA,
    KEY_TENANT,
    KEY_TIMEOUT,
    KEY_QUEUE,
    KEY_LISTEN,
    KEY_TOKEN,
    KEY_ALLOW_HOST,
    KEY_HISTORY,
    KEY_TARGET,
};

struct agent_command {
    struct session session;
    struct agent_options agent;
};

static const struct argp_option option_table[] = {
    {"target", KEY_TARGET, "TARGET", 0, "A pid or a main class, as an option; by default all JVMs", 1},
    {"period", KEY_PERIOD, "TIME", 0, "The length of each profile; 10s by default", 1},
    {NULL, 0, NULL, 0, "Files:", 3},
    {"directory", KEY_DIRECTORY, "PATH", 0, "Write a file for each period here", 0},
    {"output", 'o', "FORMAT", 0, "Of the files: " FORMAT_NAMES "; pprof by default", 0},
    {"max-size", KEY_MAX_SIZE, "SIZE", 0, "Delete the oldest files to stay under this; 256M by default", 0},
    {NULL, 0, NULL, 0, "Pushing:", 4},
    {"pyroscope", KEY_PYROSCOPE, "URL", 0, "Push to Pyroscope, such as http://localhost:4040", 0},
    {"otlp", KEY_OTLP, "URL", 0, "Push to an OTLP/HTTP receiver, such as http://localhost:4318", 0},
    {"service", KEY_SERVICE, "NAME", 0, "The service's name; by default each JVM's main class or jar", 0},
    {"label", KEY_LABEL, "NAME=VALUE,...", 0, "Add labels to what is pushed", 0},
    {"credentials-file", KEY_CREDENTIALS, "FILE", 0, "Holds a bearer token, or USER:PASSWORD", 0},
    {"ca-file", KEY_CA, "FILE", 0, "Trust these certificates in place of the system's", 0},
    {"tenant", KEY_TENANT, "ID", 0, "Send this as X-Scope-OrgID", 0},
    {"timeout", KEY_TIMEOUT, "TIME", 0, "For each request, and for the last ones together; 10s by default",
     0},
    {"queue-size", KEY_QUEUE, "SIZE", 0, "Hold this much during an outage; 32M by default", 0},
    {NULL, 0, NULL, 0, "Serving:", 5},
    {"listen", KEY_LISTEN, "[ADDRESS:]PORT", 0,
     "Serve health, metrics and profiles; on loopback unless an address is given", 0},
    {"token-file", KEY_TOKEN, "FILE", 0, "Holds the token that profiles are served to", 0},
    {"allow-host", KEY_ALLOW_HOST, "NAME,...", 0,
     "Names that requests may be for, besides localhost and addresses", 0},
    {"history", KEY_HISTORY, "TIME", 0, "Keep this much to serve; 10m by default", 0},
    {0},
};

static uint64_t parse_time(const char *text, uint64_t shortest)
{
    uint64_t time = options_parse_time(text, SECOND);

    if (time < shortest)
        refuse("'%s' is no time of %g s or more; write it like 10s or 5m", text, (double)shortest / SECOND);
    return time;
}

static uint64_t parse_size(const char *text)
{
    if (!options_parse_size(text))
        refuse("'%s' is no size; write it like 500k, 64M or 2G", text);
    return options_parse_size(text);
}

static void parse_labels(char *list, struct service *service)
{
    for (char *value; (value = strsep(&list, ","));) {
        const char *name = strsep(&value, "=");
        if (!value || !*value || !isalpha((unsigned char)*name) || name[strspn(name, LABEL_NAME_CHARACTERS)])
            refuse("'%s' is no label; write it like --label env=prod, with letters, digits and _ in the name",
                   name);
        vector_push(&service->labels, (struct service_label){name, value});
    }
}

static void check(struct agent_command *command)
{
    const struct agent_options *options = &command->agent;

    if (!options->archive.directory && !options->push.url && !options->serve.address)
        refuse("the agent has nowhere to put profiles; give --directory, --pyroscope, --otlp or --listen");
    intervals_require_within(&command->session.options, options->period, "a period",
                             ", or a longer --period");
    command->session.options.has_all_jvms |= !options_have_target(&command->session.options);
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct agent_command *command = state->input;
    struct agent_options *options = &command->agent;

    switch (key) {
    case KEY_TARGET:
        vector_push(&command->session.options.targets, argument);
        break;
    case KEY_PERIOD:
        options->period = parse_time(argument, SECOND / 10);
        break;
    case KEY_DIRECTORY:
        options->archive.directory = argument;
        break;
    case 'o':
        options->archive.format = options_parse_format(argument);
        break;
    case KEY_MAX_SIZE:
        options->archive.max_size = parse_size(argument);
        break;
    case KEY_PYROSCOPE:
    case KEY_OTLP:
        if (options->push.url && options->push.is_otlp != (key == KEY_OTLP))
            refuse("both --pyroscope and --otlp were given; give one, and let a collector pass profiles on");
        options->push.url = argument;
        options->push.is_otlp = key == KEY_OTLP;
        break;
    case KEY_SERVICE:
        options->service.name = argument;
        break;
    case KEY_LABEL:
        parse_labels(argument, &options->service);
        break;
    case KEY_CREDENTIALS:
        options->push.credentials_path = argument;
        break;
    case KEY_CA:
        options->push.ca_path = argument;
        break;
    case KEY_TENANT:
        options->push.tenant = argument;
        break;
    case KEY_TIMEOUT:
        options->push.timeout = parse_time(argument, SECOND / 10);
        break;
    case KEY_QUEUE:
        options->push.queue_size = parse_size(argument);
        break;
    case KEY_LISTEN:
        options->serve.address = argument;
        break;
    case KEY_TOKEN:
        options->serve.token_path = argument;
        break;
    case KEY_ALLOW_HOST:
        for (const char *name; (name = strsep(&argument, ","));)
            vector_push(&options->serve.hosts, name);
        break;
    case KEY_HISTORY:
        options->serve.history = parse_time(argument, SECOND);
        break;
    case ARGP_KEY_INIT:
        memcpy(state->child_inputs, (void *[]){&command->session.options, &options->view},
               2 * sizeof(void *));
        break;
    case ARGP_KEY_END:
        check(command);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

typedef VECTOR(char *) argument_list;

static bool is_given(const struct argp_option *option, int argc, char **argv)
{
    size_t length = strlen(option->name);

    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (argv[i][0] == '-' && (argv[i][1] == option->key ||
                                  (argv[i][1] == '-' && strncmp(argv[i] + 2, option->name, length) == 0 &&
                                   strchr("=", argv[i][2 + length]))))
            return true;
    return false;
}

/* HOTWALK_MAX_SIZE=1G stands for --max-size=1G, unless that option is given. */
static void add_variables(argument_list *arguments, const struct argp_option *options, int argc, char **argv)
{
    for (const struct argp_option *option = options; option->name || option->doc; option++) {
        char *variable = alloc_printf("HOTWALK_%s", option->name ? option->name : "");
        for (char *letter = variable; *letter; letter++)
            *letter = (char)(*letter == '-' ? '_' : toupper((unsigned char)*letter));
        const char *value = option->name && !is_given(option, argc, argv) ? getenv(variable) : NULL;
        if (value && *value && option->arg)
            vector_push(arguments, alloc_printf("--%s=%s", option->name, value));
        else if (value && (strcmp(value, "1") == 0 || strcasecmp(value, "true") == 0))
            vector_push(arguments, alloc_printf("--%s", option->name));
        else if (value && *value && strcmp(value, "0") != 0 && strcasecmp(value, "false") != 0)
            refuse("%s is '%s'; set it to true or false", variable, value);
        free(variable);
    }
}

static int run(struct agent_command *command)
{
    struct session *session = &command->session;
    struct agent *agent = NULL;

    command->agent.view.by_label[LABEL_PROCESS] |= options_are_for_several(&session->options);
    command->agent.sets_leaf_flags = options_are_only_for_command(&session->options);
    command->agent.archive.owner = child_invoking_user();
    session->options.recording.targets.names_threads = agent_needs_threads(&command->agent);
    session->profile.keeps_moments =
        command->agent.archive.directory && command->agent.archive.format->has_times;
    bool has_failed =
        session_find_targets(session) || !(agent = agent_open(&command->agent)) || session_start(session) ||
        agent_run(agent, session->recording, &session->profile, session->end, session->signal_fd);
    agent_close(agent);
    return session_end(session, has_failed);
}

int agent_main(int argc, char **argv)
{
    const struct argp parser = {
        .options = option_table,
        .parser = parse_option,
        .children = (const struct argp_child[]){{&sampling_parser, 0, "Recording:", 2},
                                                {&view_parser, 0, "Stacks:", 6},
                                                {0}},
        .args_doc = "agent [PID... | MAIN_CLASS | --cgroup PATH | -- COMMAND...]",
        .doc = "Profiles continuously: to files, to Pyroscope or an OpenTelemetry collector, or on request. "
               "Each option may "
               "also be a variable, such as HOTWALK_MAX_SIZE=1G.\vExamples:\n"
               "  sudo hotwalk agent --directory /var/lib/hotwalk\n"
               "  sudo hotwalk agent -e cpu,alloc --pyroscope http://localhost:4040\n"
               "  sudo hotwalk agent --listen 9464 --token-file token",
    };
    struct agent_command command = {
        .session = SESSION_INIT,
        .agent = {.period = 10 * SECOND,
                  .archive = {.format = format_by_name("pprof"), .max_size = 256 << 20},
                  .push = {.timeout = 10 * SECOND, .queue_size = 32 << 20},
                  .serve.history = 600 * SECOND},
    };
    argument_list arguments = {0};

    vector_push(&arguments, argv[0]);
    add_variables(&arguments, option_table, argc, argv);
    add_variables(&arguments, sampling_parser.options, argc, argv);
    add_variables(&arguments, view_parser.options, argc, argv);
    size_t own_end = arguments.count;
    vector_append(&arguments, argv + 1, (size_t)argc); /* with the NULL */
    char **owned = alloc_copy(arguments.items, own_end * sizeof(char *));
    options_parse_with_command(&parser, (int)arguments.count - 1, arguments.items, &command,
                               &command.session.options);
    int status = run(&command);

    for (size_t i = 1; i < own_end; i++)
        free(owned[i]);
    free(owned);
    vector_free(&arguments);
    vector_free(&command.agent.service.labels);
    vector_free(&command.agent.serve.hosts);
    options_free_view(&command.agent.view);
    return status;
}
