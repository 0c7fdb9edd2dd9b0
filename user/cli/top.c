#include "tui/top.h"

#include "base/clock.h"
#include "cli/commands.h"
#include "cli/intervals.h"
#include "cli/session.h"
#include "tui/chooser.h"

struct top_options {
    struct session session;
    struct view_options view;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct top_options *options = state->input;

    (void)argument;
    if (key != ARGP_KEY_INIT)
        return ARGP_ERR_UNKNOWN;
    memcpy(state->child_inputs, (void *[]){&options->session.options, &options->view}, 2 * sizeof(void *));
    return 0;
}

int top_main(int argc, char **argv)
{
    const struct argp parser = {
        .parser = parse_option,
        .children = (const struct argp_child[]){{&sampling_parser, 0, "Recording:", 1},
                                                {&view_parser, 0, "Stacks:", 2},
                                                {0}},
        .args_doc = "top [PID... | MAIN_CLASS | --all-jvms]",
        .doc = "Shows the hottest methods and threads of the last seconds. Without a target it lists the "
               "JVMs to choose from.\v"
               "Examples:\n  sudo hotwalk top\n  sudo hotwalk top -e wall com.example.Server",
    };
    struct top_options options = {.session = SESSION_INIT};
    struct session *session = &options.session;
    char chosen[16];

    options_parse_with_command(&parser, argc, argv, &options, &session->options);
    if (session->options.command)
        refuse("top would share the terminal with a command; start that by itself, and give its pid");
    intervals_require_within(&session->options, TOP_WINDOW_SECONDS * SECOND, "the time that top shows", "");
    if (!options_have_target(&session->options)) {
        pid_t pid = chooser_run();
        if (pid <= 0)
            return session_end(session, pid < 0);
        snprintf(chosen, sizeof(chosen), "%d", pid);
        vector_push(&session->options.targets, chosen);
    }
    session->options.recording.targets.names_threads = true;

    bool has_failed = session_find_targets(session) || session_start(session);
    if (!has_failed)
        top_run(session->recording, &session->profile, &options.view, session->end, session->signal_fd);
    options_free_view(&options.view);
    return session_end(session, has_failed);
}
