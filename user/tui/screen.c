#include "tui/screen.h"

#include <curses.h>
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <unistr.h>
#include <uniwidth.h>

#include "base/text.h"

enum { PLAIN_HEIGHT = 40, ESCAPE = 27, ESCAPE_DELAY_MS = 50, TITLE_COLOURS = 1, HEADING_COLOURS };

void screen_open(struct screen *screen)
{
    *screen = (struct screen){0};
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return;
    setlocale(LC_CTYPE, "C.UTF-8");
    if (!(screen->session = (struct screen_session *)newterm(NULL, stdout, stdin)))
        return;
    cbreak();
    noecho();
    keypad(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    start_color();
    use_default_colors();
    init_pair(TITLE_COLOURS, COLOR_YELLOW, -1);
    init_pair(HEADING_COLOURS, COLOR_BLACK, COLOR_CYAN);
}

void screen_close(struct screen *screen)
{
    if (screen->session) {
        endwin();
        delscreen((SCREEN *)screen->session);
    }
}

size_t screen_height(const struct screen *screen)
{
    return screen->session ? (size_t)LINES : PLAIN_HEIGHT;
}

/* The bytes of as much as fits in a line. */
static int fitting_size(const char *text)
{
    const uint8_t *at = (const uint8_t *)text, *next;
    ucs4_t character;

    for (int width = 0;
         (next = u8_next(&character, at)) && (width += abs(uc_width(character, "UTF-8"))) < COLS;)
        at = next;
    return (int)(at - (const uint8_t *)text);
}

void screen_print(struct screen *screen, enum style style, const char *format, ...)
{
    const chtype attributes[] = {[STYLE_PLAIN] = A_NORMAL,
                                 [STYLE_TITLE] = A_BOLD | COLOR_PAIR(TITLE_COLOURS),
                                 [STYLE_HEADING] = COLOR_PAIR(HEADING_COLOURS),
                                 [STYLE_CHOSEN] = A_REVERSE,
                                 [STYLE_FAINT] = A_DIM};
    char line[2048];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line, sizeof(line), format, arguments);
    va_end(arguments);
    char *text = text_printable(line, strlen(line), "");
    if (screen->session) {
        if (!screen->line)
            erase();
        mvhline((int)screen->line, 0, ' ' | attributes[style], COLS);
        attrset((int)attributes[style]);
        mvaddnstr((int)screen->line, 0, text, fitting_size(text));
    } else {
        puts(text);
    }
    screen->line++;
    free(text);
}

void screen_skip_to(struct screen *screen, size_t line)
{
    if (screen->session)
        screen->line = line;
    else
        putchar('\n');
}

bool screen_show(struct screen *screen)
{
    screen->line = 0;
    if (!screen->session)
        return fflush(stdout) == 0;
    refresh();
    return true;
}

int screen_read_key(const struct screen *screen, bool waits)
{
    if (!screen->session)
        return KEY_IS_NONE;
    nodelay(stdscr, !waits);
    int key = getch();

    switch (key) {
    case ERR:
        return KEY_IS_NONE;
    case KEY_UP:
    case 'k':
        return KEY_IS_UP;
    case KEY_DOWN:
    case 'j':
        return KEY_IS_DOWN;
    case KEY_RIGHT:
    case KEY_ENTER:
    case '\n':
        return KEY_IS_IN;
    case KEY_LEFT:
    case KEY_BACKSPACE:
    case ESCAPE:
        return KEY_IS_OUT;
    default:
        return key < KEY_IS_UP ? key : KEY_IS_RESIZE;
    }
}
