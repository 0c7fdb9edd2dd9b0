/* A thread dump can be written as text, in the format of jstack, or as JSON. This header declares both
 * writers, and the helpers that make them agree on names and thread states. */
#pragma once

#include <stdio.h>

#include "profile/thread_dump.h"

void write_thread_dump_text(FILE *stream, const struct thread_dump *dump);
void write_thread_dump_json(FILE *stream, const struct thread_dump *dump);

/* What both say of a thread's status. */
struct status_text {
    const char *state;   /* a java.lang.Thread.State */
    const char *detail;  /* follows it */
    const char *summary; /* ends the thread's first line */
};

struct status_text thread_dump_status(const struct dumped_thread *thread);
/* A name as printable text, with dots if it is a class's, for the caller to free. */
char *thread_dump_text(const struct thread_dump *dump, string_id name, bool is_class);
