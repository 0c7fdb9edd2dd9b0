/* Prints the addresses that hotwalk finds in a libjvm.so for `alloc` and `safepoint`, one on each line: the
 * two allocation tracers, the start and the exit of a thread, and the safepoint's state. Usage:
 * recover-symbols ARCHITECTURE FILE */
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "hotspot/layout.h"
#include "hotspot/stripped.h"

enum { ARCHITECTURE = 1, PATH, ARGUMENT_COUNT };

int main(int argc, char **argv)
{
    static const char *const hooks[] = {HOOK_NEW_TLAB, HOOK_OUTSIDE_TLAB, HOOK_THREAD_START,
                                        HOOK_THREAD_EXIT};
    struct process self;

    if (argc != ARGUMENT_COUNT || process_open(&self, getpid()))
        return EXIT_FAILURE;
    struct library *library =
        library_open(strcmp(argv[ARCHITECTURE], arch_aarch64.name) ? &arch_x86_64 : &arch_aarch64, &self,
                     &(struct mapping){.path = argv[PATH]}, open(argv[PATH], O_RDONLY | O_CLOEXEC));
    if (!library)
        return EXIT_FAILURE;
    stripped_recover_symbols(library);
    for (size_t i = 0; i < ARRAY_LENGTH(hooks); i++) {
        struct code_place place;
        printf("%" PRIx64 "\n", library_find_function(library, hooks[i], &place) ? place.address : 0);
    }
    printf("%" PRIx64 "\n", library_find_variable(library, SAFEPOINT_STATE));
    library_close(library);
    process_close(&self);
    return EXIT_SUCCESS;
}
