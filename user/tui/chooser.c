#include "tui/chooser.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "process/cgroup.h"
#include "targets/main_class.h"
#include "tui/screen.h"

enum { LINES_AROUND_LIST = 4 };

struct choice {
    pid_t pid;
    char *line;
};

typedef VECTOR(struct choice) choice_list;

static void add_choice(choice_list *choices, pid_t pid)
{
    char container[CONTAINER_ID_LENGTH + 1];
    struct process process;
    char *name = main_class_find(pid);

    if (!name || process_open(&process, pid)) {
        free(name);
        return;
    }
    uint64_t minutes = process_age(&process) / (60 * SECOND);
    cgroup_read_container_id(&process, container);
    vector_push(choices,
                (struct choice){pid, alloc_printf("%8d %8" PRIu64 " %5" PRIu64 ":%02" PRIu64 "  %-12.12s  %s",
                                                  pid, process_read_stat(&process, STAT_THREADS),
                                                  minutes / 60, minutes % 60, container, name)});
    free(name);
    process_close(&process);
}

static void draw(struct screen *screen, const choice_list *choices, size_t chosen)
{
    size_t height = screen_height(screen), room = !screen->session             ? choices->count
                                                  : height > LINES_AROUND_LIST ? height - LINES_AROUND_LIST
                                                                               : 1;
    size_t first = chosen < room ? 0 : chosen + 1 - room;

    if (screen->session)
        screen_print(screen, STYLE_TITLE, "Choose a JVM");
    screen_print(screen, STYLE_HEADING, "%8s %8s %8s  %-12s  %s", "PID", "THREADS", "UP", "CONTAINER",
                 "MAIN CLASS");
    for (size_t i = first; i < choices->count && i < first + room; i++)
        screen_print(screen, i == chosen ? STYLE_CHOSEN : STYLE_PLAIN, "%s", choices->items[i].line);
    if (screen->session) {
        screen_skip_to(screen, height - 1);
        screen_print(screen, STYLE_FAINT, "Enter profile   q quit");
    }
    screen_show(screen);
}

static bool closes_menu(int key)
{
    return key == KEY_IS_NONE || key == KEY_IS_IN || key == KEY_IS_OUT || key == 'q';
}

static pid_t choose(const choice_list *choices)
{
    struct screen screen;
    size_t chosen = 0;
    int key;

    screen_open(&screen);
    do {
        draw(&screen, choices, chosen);
        key = screen_read_key(&screen, true);
        chosen += key == KEY_IS_DOWN && chosen + 1 < choices->count;
        chosen -= key == KEY_IS_UP && chosen;
    } while (!closes_menu(key));
    screen_close(&screen);
    return key == KEY_IS_IN ? choices->items[chosen].pid : 0;
}

pid_t chooser_run(void)
{
    choice_list choices = {0};
    pid_list pids = {0};

    discover_processes(&pids);
    vector_for_each (pid, &pids)
        add_choice(&choices, *pid);
    pid_t pid = choices.count ? choose(&choices)
                              : log_failure(1, "no JVM can be seen from here; start one, or run with sudo");

    vector_for_each (choice, &choices)
        free(choice->line);
    vector_free(&choices);
    vector_free(&pids);
    return pid;
}
