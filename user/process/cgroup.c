#include "process/cgroup.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"

enum { MAX_DEPTH = 32 };

int cgroup_open(const char *path)
{
    static const char *const roots[] = {"", "/sys/fs/cgroup/", "/sys/fs/cgroup/unified/"};

    for (size_t i = 0; i < ARRAY_LENGTH(roots); i++) {
        char *full_path = alloc_printf("%s%s", roots[i], path);
        int group = open(full_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
        free(full_path);
        if (group >= 0 && faccessat(group, "cgroup.procs", R_OK, 0) == 0)
            return group;
        if (group >= 0)
            close(group);
    }
    return -1;
}

static void list_members(int group, pid_list *pids)
{
    int fd = openat(group, "cgroup.procs", O_RDONLY | O_CLOEXEC);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    char line[32];

    if (!file)
        return;
    /* Those outside the namespace show as 0. */
    while (fgets(line, sizeof(line), file))
        if (line[0] != '0')
            vector_push(pids, (pid_t)strtol(line, NULL, 10));
    fclose(file);
}

static void list_tree(int parent, const char *name, int depth, pid_list *pids)
{
    int group = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *directory = group < 0 ? NULL : fdopendir(group);

    if (!directory)
        return;
    list_members(group, pids);
    for (const struct dirent *entry; depth < MAX_DEPTH && (entry = readdir(directory));)
        if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            list_tree(group, entry->d_name, depth + 1, pids);
    closedir(directory);
}

void cgroup_list(int group, pid_list *pids)
{
    list_tree(group, ".", 0, pids);
}

/* With containers in containers, the last id of a line is the innermost. */
void cgroup_read_container_id(const struct process *process, char id[CONTAINER_ID_LENGTH + 1])
{
    FILE *file = process_open_entry(process, "cgroup");
    char line[4096];

    id[0] = '\0';
    while (file && !id[0] && fgets(line, sizeof(line), file)) {
        for (const char *at = line; *at;) {
            size_t length = strspn(at, "0123456789abcdef");
            if (length == CONTAINER_ID_LENGTH)
                *(char *)mempcpy(id, at, length) = '\0';
            at += length ? length : 1;
        }
    }
    if (file)
        fclose(file);
}

static uint64_t find_statistic(const char *text, const char *name)
{
    const char *found = strstr(text, name);
    return found ? strtoull(found + strlen(name), NULL, 10) : 0;
}

/* Version 1 has the time in nanoseconds, and version 2 in microseconds. */
bool cgroup_read_throttling(int statistics, struct throttling *throttling)
{
    char text[1024] = "";

    if (statistics < 0 || pread(statistics, text, sizeof(text) - 1, 0) < 0)
        return false;
    *throttling = (struct throttling){find_statistic(text, "nr_throttled "),
                                      find_statistic(text, "throttled_time ") +
                                          1000 * find_statistic(text, "throttled_usec ")};
    return find_statistic(text, "nr_periods ");
}

/* Takes the descriptor. */
static int keep_if_limited(int statistics)
{
    struct throttling throttling;

    if (cgroup_read_throttling(statistics, &throttling))
        return statistics;
    if (statistics >= 0)
        close(statistics);
    return -1;
}

/* The path is cut short on the way up. */
static int open_nearest_limited(const char *root, char *path)
{
    int statistics = -1;

    for (char *end = path + strlen(path); end && statistics < 0; end = strrchr(path, '/')) {
        *end = '\0';
        char *full_path = alloc_printf("%s%s/cpu.stat", root, path);
        statistics = keep_if_limited(open(full_path, O_RDONLY | O_CLOEXEC));
        free(full_path);
    }
    return statistics;
}

/* A line reads NUMBER:CONTROLLERS:PATH. The path of a group outside hotwalk's own namespace begins with dots,
 * as for a sidecar. The process then sees its group at the root. */
int cgroup_open_cpu_statistics(const struct process *process)
{
    FILE *file = process_open_entry(process, "cgroup");
    int statistics = -1;
    char line[4096];

    while (file && statistics < 0 && fgets(line, sizeof(line), file)) {
        char *path = line;
        strsep(&path, ":");
        const char *controllers = strsep(&path, ":");
        if (!path ||
            (*controllers && strcmp(controllers, "cpu") != 0 && !text_starts_with(controllers, "cpu,")))
            continue;
        path[strcspn(path, "\n")] = '\0';
        statistics =
            strstr(path, "/..")
                ? keep_if_limited(process_open_path(process, *controllers ? "/sys/fs/cgroup/cpu/cpu.stat"
                                                                          : "/sys/fs/cgroup/cpu.stat"))
                : open_nearest_limited(*controllers ? "/sys/fs/cgroup/cpu" : "/sys/fs/cgroup", path);
    }
    if (file)
        fclose(file);
    return statistics;
}
