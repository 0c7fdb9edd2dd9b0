#include "cli/targets.h"

#include <errno.h>
#include <limits.h>

#include "base/log.h"
#include "targets/main_class.h"

static char *join_pids(const pid_list *pids)
{
    char *text = alloc_printf("%d", pids->items[0]);

    for (size_t i = 1; i < pids->count; i++) {
        char *longer = alloc_printf("%s, %d", text, pids->items[i]);
        free(text);
        text = longer;
    }
    return text;
}

static void find_by_name(const char *wanted, pid_list *found)
{
    pid_list all = {0};

    discover_processes(&all);
    vector_for_each (pid, &all) {
        char *name = main_class_find(*pid);
        if (name && discover_name_matches(name, wanted))
            vector_push(found, *pid);
        free(name);
    }
    vector_free(&all);
}

static int resolve_name(const char *name, pid_list *pids)
{
    pid_list found = {0};
    int error = 0;

    find_by_name(name, &found);
    if (found.count == 1) {
        vector_push(pids, found.items[0]);
    } else if (found.count) {
        char *list = join_pids(&found);
        error = log_failure(EINVAL, "several JVMs run %s: %s; give the pid of those you want", name, list);
        free(list);
    } else {
        error = log_failure(
            ESRCH, "no JVM runs a main class or jar named '%s'; give its pid, or put -- before a command",
            name);
    }
    vector_free(&found);
    return error;
}

int targets_resolve_one(const char *target, pid_list *pids)
{
    unsigned long number = strtoul(target, NULL, 10);

    if (!*target || target[strspn(target, "0123456789")])
        return resolve_name(target, pids);
    if (number > INT_MAX)
        return log_failure(ESRCH, "no process has pid %s; find the JVM's with 'pgrep -a java'", target);
    vector_push(pids, (pid_t)number);
    return 0;
}

int targets_resolve(const struct sampling_options *options, pid_list *pids)
{
    int error = 0;

    for (size_t i = 0; i < options->targets.count && !error; i++)
        error = targets_resolve_one(options->targets.items[i], pids);
    return error;
}
