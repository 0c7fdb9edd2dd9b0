/* Messages for the user go to standard error, one line each. They may quote names that a target has chosen,
 * so they are made printable first. */
#pragma once

void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Reports a failure where its cause and cure are known, and yields -error for the caller to return. */
#define log_failure(error, ...) (log_line(__VA_ARGS__), -(error))

/* Sends later messages to standard output behind this prefix; NULL undoes that. */
void log_redirect(const char *prefix);

/* Shows a line that the next message or progress line overwrites. Does nothing off a terminal. */
void log_progress(const char *format, ...) __attribute__((format(printf, 1, 2)));
