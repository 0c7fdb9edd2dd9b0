#include "capture/catalog.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "events/table.h"

static void print(void *filter, const char *name, const char *kind)
{
    if (strstr(name, filter))
        printf("%-48s %s\n", name, kind);
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    if (key != ARGP_KEY_ARG || state->arg_num)
        return ARGP_ERR_UNKNOWN;
    *(char **)state->input = argument;
    return 0;
}

int list_main(int argc, char **argv)
{
    static const struct argp parser = {
        .parser = parse_option,
        .args_doc = "list [PART_OF_A_NAME]",
        .doc = "Shows the events that -e takes on this machine.\vExample:\n  sudo hotwalk list syscalls:"};
    char *filter = "";

    argp_parse(&parser, argc, argv, 0, NULL, &filter);
    for (size_t i = 0; event_table_at(i); i++)
        print(filter, event_table_at(i)->name, event_table_at(i)->description);
    print(filter, "LIBRARY:FUNCTION", "calls of a native function, such as libc.so.6:malloc");
    catalog_list_counters(print, filter);
    if (!catalog_list_tracepoints(print, filter))
        log_line("hardware events and tracepoints may be missing here; run with sudo to see them");
    return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
