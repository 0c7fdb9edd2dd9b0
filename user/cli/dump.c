#include <argp.h>
#include <errno.h>

#include "analysis/view.h"
#include "base/log.h"
#include "capture/kernel.h"
#include "cli/commands.h"
#include "cli/targets.h"
#include "dump/dumper.h"
#include "output/thread_dump.h"

enum { KEY_JSON = 256, KEY_THREAD };

struct dump_options {
    const char *target;
    bool is_json;
    struct view_options view;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct dump_options *options = state->input;

    if (key == KEY_JSON)
        options->is_json = true;
    else if (key == KEY_THREAD)
        vector_push(&options->view.threads, argument);
    else if (key == ARGP_KEY_ARG && !options->target)
        options->target = argument;
    else if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "no target; give a pid or a main class");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

/* Deadlocks are shown whole all the same. */
static void choose_threads(struct thread_dump *dump, const struct view_options *view)
{
    size_t chosen = 0;

    vector_for_each (thread, &dump->threads)
        chosen +=
            !(thread->is_left_out = !view_chooses_thread(view, names_get_string(dump->names, thread->name)));
    if (!chosen && view->threads.count)
        log_line(
            "no thread's name matches --thread '%s'; a pattern must match the whole name, as in 'http-*'",
            view->threads.items[0]);
}

static int print(struct thread_dump *dump, const struct dump_options *options)
{
    choose_threads(dump, &options->view);
    (options->is_json ? write_thread_dump_json : write_thread_dump_text)(stdout, dump);
    if (fflush(stdout) || ferror(stdout))
        return log_failure(EIO, "cannot write to standard output: %s", strerror(errno));
    if (dump->missing_threads)
        log_line("%zu threads were neither found asleep nor sampled, and are missing; try again",
                 dump->missing_threads);
    return 0;
}

int dump_main(int argc, char **argv)
{
    static const struct argp_option option_table[] = {
        {"json", KEY_JSON, NULL, 0, "Print JSON, and not jstack's text", 0},
        {"thread", KEY_THREAD, "GLOB", 0, "Print only the threads with a matching name; repeatable", 0},
        {0}};
    static const struct argp parser = {.options = option_table,
                                       .parser = parse_option,
                                       .args_doc = "dump PID | MAIN_CLASS",
                                       .doc = "Prints every thread's stack and locks. It needs no safepoint, "
                                              "so it works on a JVM that is stuck or stopped."};
    struct dump_options options = {0};
    struct profile profile = {0};
    struct thread_dump dump = {0};
    pid_list pids = {0};

    argp_parse(&parser, argc, argv, 0, NULL, &options);
    bool has_failed = kernel_require_privileges() || targets_resolve_one(options.target, &pids) ||
                      dumper_take(pids.items[0], &profile, &dump) || print(&dump, &options);
    thread_dump_free(&dump);
    profile_free(&profile);
    vector_free(&pids);
    vector_free(&options.view.threads);
    return has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
