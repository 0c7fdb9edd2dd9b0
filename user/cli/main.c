#include <string.h>

#include "cli/record.h"

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "record") == 0) {
        argv[1] = argv[0];
        return record_main(argc - 1, argv + 1);
    }
    return record_main(argc, argv);
}
