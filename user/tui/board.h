/* `top` gets a new profile every second, and the user must not lose their place when it does. The board draws
 * the tables of methods and threads from a profile, and handles the keys. It keeps the selection from one
 * profile to the next. */
#pragma once

#include "analysis/view.h"
#include "tui/screen.h"

enum pane { PANE_METHODS, PANE_THREADS, PANE_COUNT };

/* Choices are kept as text, which outlasts each profile's ids. All zeros is the first screen. */
struct board {
    uint32_t event;
    enum pane pane;
    bool sorts_by_total, is_paused;
    bool shows_application;   /* its methods, each with the library code under it, in place of all methods */
    char *thread;             /* whose methods are shown; NULL for all */
    VECTOR(char *) chain;     /* a method, one of its callers, and so on: the callers of the last are shown */
    char *chosen[PANE_COUNT]; /* NULL: the first row */
    VECTOR(char *) rows[PANE_COUNT]; /* as last drawn */
};

void board_draw(struct board *board, struct screen *screen, struct view *view);
void board_press(struct board *board, int key);
void board_free(struct board *board);
