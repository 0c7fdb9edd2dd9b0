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

/* The launchers whose command lines have the main class behind their options. */
static const struct launcher {
    const char *name;
    const char *options_with_values; /* in the next argument; each between spaces */
} launchers[] = {
    {"java",
     " -cp -classpath --class-path -p --module-path --add-modules --add-opens --add-exports --add-reads "
     "--upgrade-module-path --source --patch-module --limit-modules --enable-native-access "},
    {"jsvc", " -cp -classpath -jvm -home -java-home -user -procname -wait -umask -outfile -errfile -pidfile "
             "-cwd -restarts "},
};

static bool takes_separate_value(const struct launcher *launcher, const char *option)
{
    char *word = alloc_printf(" %s ", option);
    bool is_listed = strstr(launcher->options_with_values, word);

    free(word);
    return is_listed;
}

const char *discover_main_argument(const char *program, char *const *arguments)
{
    const struct launcher *launcher = launchers;

    /* The arguments of any other program that embeds a JVM could be anything. */
    while (strcmp(program, launcher->name) != 0)
        if (++launcher == launchers + ARRAY_LENGTH(launchers))
            return NULL;
    for (size_t i = 1; arguments[0] && arguments[i]; i++) {
        if (text_starts_with(arguments[i], "--module="))
            return strchr(arguments[i], '=') + 1;
        /* The main class may be in that file, and what follows is then the program's. */
        if (arguments[i][0] == '@')
            return NULL;
        if (arguments[i][0] != '-')
            return arguments[i];
        i += takes_separate_value(launcher, arguments[i]) && arguments[i + 1];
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

char *discover_read_main(const struct process *process)
{
    VECTOR(char *) arguments = {0};
    char *argument = NULL;
    size_t capacity = 0;
    FILE *file = process_open_entry(process, "cmdline");

    if (!file)
        return NULL;
    while (arguments.count < MAX_ARGUMENTS && getdelim(&argument, &capacity, '\0', file) > 0)
        vector_push(&arguments, alloc_printf("%s", argument));
    vector_push(&arguments, NULL);
    free(argument);
    fclose(file);

    char *program = process_read_name(process);
    const char *main_argument = discover_main_argument(program, arguments.items);
    char *copy = main_argument ? alloc_printf("%s", main_argument) : NULL;
    vector_for_each (each, &arguments)
        free(*each);
    vector_free(&arguments);
    free(program);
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

pid_t discover_thread_named(pid_t pid, const char *name)
{
    enum { EARLY_THREADS = 1024 };
    pid_list tids = {0};
    pid_t found = 0;

    discover_threads(pid, &tids);
    for (size_t i = 0; i < tids.count && i < EARLY_THREADS && !found; i++) {
        char path[64], comm[32] = "";
        snprintf(path, sizeof(path), "/proc/%d/task/%d/comm", pid, tids.items[i]);
        FILE *file = fopen(path, "re");
        if (file && fgets(comm, sizeof(comm), file) && text_starts_with(comm, name) &&
            comm[strlen(name)] == '\n')
            found = tids.items[i];
        if (file)
            fclose(file);
    }
    vector_free(&tids);
    return found;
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
