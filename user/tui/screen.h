/* `top` must work on a terminal, and also when its output goes to a pipe or a file. A screen takes styled
 * lines of text and draws them with curses. Without a terminal that curses knows, each screenful is printed
 * as plain text after the last. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum style { STYLE_PLAIN, STYLE_TITLE, STYLE_HEADING, STYLE_CHOSEN, STYLE_FAINT };
/* Other keys are their characters. */
enum key { KEY_IS_NONE = -1, KEY_IS_UP = 256, KEY_IS_DOWN, KEY_IS_IN, KEY_IS_OUT, KEY_IS_RESIZE };

struct screen {
    struct screen_session *session; /* NULL if it is not interactive */
    size_t line;
};

void screen_open(struct screen *screen);
void screen_close(struct screen *screen);
size_t screen_height(const struct screen *screen);
/* Whatever the arguments hold is shown as text. */
void screen_print(struct screen *screen, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Goes on at this line, if the screen is interactive. */
void screen_skip_to(struct screen *screen, size_t line);
/* Shows what has been printed, and begins again at the top. Returns false if the output has been closed. */
bool screen_show(struct screen *screen);
int screen_read_key(const struct screen *screen, bool waits);
