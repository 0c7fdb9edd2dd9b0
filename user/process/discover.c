#include "process/discover.h"

#include <dirent.h>
#include <unistd.h>

#include "base/text.h"
#include "process/mappings.h"

enum { MAX_ANCESTORS = 256, MAX_ARGUMENTS = 4096 };

static bool has_jvm(const struct process *process)
{
    mapping_list mappings = {0};
    bool found = false;

    mappings_read(process, &mappings);
    vector_for_each (mapping, &mappings)
        found |= mapping_is_jvm(mapping);
    mappings_free(&mappings);
    return found;
}

static bool takes_separate_value(const char *option)
{
    static const char *const options[] = {"-cp",
                                          "-classpath",
                                          "--class-path",
                                          "-p",
                                          "--module-path",
                                          "--add-modules",
                                          "--add-opens",
                                          "--add-exports",
                                          "--add-reads",
                                          "--upgrade-module-path",
                                          "--source",
                                          "--patch-module",
                                          "--limit-modules",
                                          "--enable-native-access"};

    for (size_t i = 0; i < ARRAY_LENGTH(options); i++)
        if (strcmp(option, options[i]) == 0)
            return true;
    return false;
}

const char *discover_main_argument(char *const *arguments)
{
    /* The arguments of a program that embeds a JVM could be anything. */
    if (!arguments[0] || !text_ends_with(arguments[0], "java"))
        return NULL;
    for (size_t i = 1; arguments[i]; i++) {
        if (text_starts_with(arguments[i], "--module="))
            return strchr(arguments[i], '=') + 1;
        if (arguments[i][0] != '-' && arguments[i][0] != '@')
            return arguments[i];
        i += takes_separate_value(arguments[i]) && arguments[i + 1];
    }
    return NULL;
}

bool discover_name_matches(const char *main_argument, const char *wanted)
{
    if (!text_ends_with(main_argument, wanted))
        return false;
    size_t skipped = strlen(main_argument) - strlen(wanted);
    bool is_file = text_ends_with(main_argument, ".jar") || text_ends_with(main_argument, ".java");
    return !skipped || main_argument[skipped - 1] == '/' || (main_argument[skipped - 1] == '.' && !is_file);
}

char *discover_read_main(pid_t pid)
{
    VECTOR(char *) arguments = {0};
    char path[32], *argument = NULL;
    size_t capacity = 0;

    snprintf(path, sizeof(path), "/proc/%d/cmdline", pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    while (arguments.count < MAX_ARGUMENTS && getdelim(&argument, &capacity, '\0', file) > 0)
        vector_push(&arguments, alloc_printf("%s", argument));
    vector_push(&arguments, NULL);
    free(argument);
    fclose(file);

    const char *main_argument = discover_main_argument(arguments.items);
    char *copy = main_argument ? alloc_printf("%s", main_argument) : NULL;
    vector_for_each (each, &arguments)
        free(*each);
    vector_free(&arguments);
    return copy;
}

static void list_numbered_entries(const char *path, pid_list *numbers)
{
    DIR *directory = opendir(path);

    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        pid_t number = (pid_t)strtol(entry->d_name, NULL, 10);
        if (number > 0)
            vector_push(numbers, number);
    }
    closedir(directory);
}

void discover_threads(pid_t pid, pid_list *tids)
{
    char path[32];

    snprintf(path, sizeof(path), "/proc/%d/task", pid);
    list_numbered_entries(path, tids);
}

bool discover_has_thread(pid_t pid, pid_t tid)
{
    char path[48];

    snprintf(path, sizeof(path), "/proc/%d/task/%d", pid, tid);
    return access(path, F_OK) == 0;
}

bool discover_is_own_jvm(pid_t pid)
{
    struct process process;

    if (process_open(&process, pid))
        return false;
    bool is_jvm = process_read_stat(&process, STAT_THREADS) > 1 && has_jvm(&process);
    process_close(&process);
    return is_jvm;
}

void discover_processes(pid_list *pids)
{
    list_numbered_entries("/proc", pids);
}

void discover_by_name(const char *wanted, pid_list *found)
{
    pid_list all = {0};

    discover_processes(&all);
    vector_for_each (pid, &all) {
        char *name = discover_read_main(*pid);
        if (name && discover_name_matches(name, wanted) && discover_is_own_jvm(*pid))
            vector_push(found, *pid);
        free(name);
    }
    vector_free(&all);
}

bool discover_descends_from(pid_t pid, pid_t ancestor)
{
    struct process process;

    for (int i = 0; i < MAX_ANCESTORS && pid != ancestor && pid > 1 && process_open(&process, pid) == 0;
         i++) {
        pid = (pid_t)process_read_stat(&process, STAT_PARENT);
        process_close(&process);
    }
    return pid == ancestor;
}
