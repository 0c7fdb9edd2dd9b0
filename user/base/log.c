#include "base/log.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

#define CLEAR_LINE "\r\033[K"

static bool progress_shown;
static const char *redirected_prefix;

void log_redirect(const char *prefix)
{
    redirected_prefix = prefix;
}

static void print(const char *format, va_list arguments, bool is_progress)
{
    char line[2048];

    vsnprintf(line, sizeof(line), format, arguments);
    /* Messages quote names that the target chose. */
    char *printable = text_printable(line, strlen(line), "");
    if (redirected_prefix)
        printf("%s%s\n", redirected_prefix, printable);
    else
        fprintf(stderr, "%shotwalk: %s%s", progress_shown ? CLEAR_LINE : "", printable,
                is_progress ? "" : "\n");
    free(printable);
    progress_shown = is_progress;
}

void log_line(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    print(format, arguments, false);
    va_end(arguments);
}

void log_progress(const char *format, ...)
{
    va_list arguments;

    if (!isatty(STDERR_FILENO))
        return;
    va_start(arguments, format);
    print(format, arguments, true);
    va_end(arguments);
}
