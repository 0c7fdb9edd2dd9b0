#include <argp.h>
#include <string.h>

#include "base/alloc.h"
#include "cli/commands.h"
#include "cli/options.h"

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*run)(int argc, char **argv);
    } commands[] = {{"record", record_main}, {"dump", dump_main}, {"doctor", doctor_main}};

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
