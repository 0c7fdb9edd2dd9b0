/* Prints where a thread of musl_threads keeps its object, from its thread pointer. Usage: find-slot PID TID
 * POINTER */
#include "hotspot/threads.h"
#include "process/process.h"

int main(int argc, char **argv)
{
    struct process process;

    if (argc != 4 || process_open(&process, (pid_t)strtol(argv[1], NULL, 0)))
        return EXIT_FAILURE;
    const struct vm vm = {.memory = &process.memory,
                          .layout = {.thread_os_thread = {0, 8}, .os_thread_id = {0, 4}}};
    printf("%d\n", threads_find_slot(&vm, strtoull(argv[3], NULL, 0), (uint32_t)strtoul(argv[2], NULL, 0)));
    process_close(&process);
    return EXIT_SUCCESS;
}
