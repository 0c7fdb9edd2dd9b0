#include "tui/top.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/descriptors.h"
#include "base/log.h"
#include "tui/board.h"

enum { FIRST_REFRESH_MS = 300 };

struct top {
    const struct view_options *options;
    struct screen screen;
    struct board board;
    struct profile seconds[TOP_WINDOW_SECONDS], shown;
    size_t second_count;
};

static void take_second(struct top *top, const struct profile *profile)
{
    struct profile *oldest = &top->seconds[top->second_count++ % TOP_WINDOW_SECONDS];

    profile_free(oldest);
    *oldest = (struct profile){0};
    profile_merge(oldest, profile);
    if (top->board.is_paused)
        return;
    profile_free(&top->shown);
    top->shown = (struct profile){0};
    for (size_t i = 0; i < TOP_WINDOW_SECONDS; i++)
        profile_merge(&top->shown, &top->seconds[i]);
}

/* Returns false if the output has been closed. */
static bool draw(struct top *top)
{
    struct view view;

    if (!top->second_count)
        return true;
    view_open(&view, &top->shown, top->options);
    board_draw(&top->board, &top->screen, &view);
    view_close(&view);
    return screen_show(&top->screen);
}

/* Returns false if the user has pressed q, or the terminal has hung up. */
static bool read_keys(struct top *top)
{
    int key = screen_read_key(&top->screen, false);

    if (key == KEY_IS_NONE)
        return !top->screen.session || isatty(STDIN_FILENO);
    for (; key != KEY_IS_NONE && key != 'q'; key = screen_read_key(&top->screen, false)) {
        board_press(&top->board, key);
        draw(top);
    }
    return key != 'q';
}

void top_run(struct recording *recording, struct profile *profile, const struct view_options *options,
             uint64_t end, int signal_fd)
{
    struct top *top = alloc_zeroed(1, sizeof(*top));
    enum recording_state state = RECORDING_RUNS;
    uint64_t next = clock_now() + FIRST_REFRESH_MS * MILLISECOND;

    top->options = options;
    screen_open(&top->screen);
    int interrupt_fd = descriptors_join(signal_fd, top->screen.session ? STDIN_FILENO : -1);
    for (bool goes_on = true; goes_on && state != RECORDING_TARGETS_GONE && clock_now() < end;) {
        state = recording_run(recording, next < end ? next : end, interrupt_fd);
        goes_on = !descriptor_is_readable(signal_fd) && read_keys(top);
        if (state == RECORDING_RUNS) {
            recording_flush(recording);
            take_second(top, profile);
            recording_rotate(recording);
            goes_on &= draw(top);
            next = clock_now() + SECOND;
        }
    }
    screen_close(&top->screen);
    if (state == RECORDING_TARGETS_GONE)
        log_line("the target has exited");

    close(interrupt_fd);
    board_free(&top->board);
    for (size_t i = 0; i < TOP_WINDOW_SECONDS; i++)
        profile_free(&top->seconds[i]);
    profile_free(&top->shown);
    free(top);
}
