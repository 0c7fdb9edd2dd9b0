#include <argp.h>
#include <string.h>

#include "base/alloc.h"
#include "cli/commands.h"
#include "cli/options.h"

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        command_main *run;
    } commands[] = {{"record", record_main}, {"dump", dump_main}, {"top", top_main},
                    {"report", report_main}, {"diff", diff_main}, {"agent", agent_main},
                    {"doctor", doctor_main}, {"list", list_main}};

    argp_program_version = "hotwalk " HOTWALK_VERSION;
    argp_err_exit_status = EXIT_USAGE;
    for (size_t i = 0; argc > 1 && i < ARRAY_LENGTH(commands); i++) {
        if (strcmp(argv[1], commands[i].name) == 0) {
            argv[1] = argv[0];
            return commands[i].run(argc - 1, argv + 1);
        }
    }
    return record_main(argc, argv);
}
