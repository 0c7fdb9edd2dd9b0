/* hotwalk can start the command that follows "--", and must be sampling before that command's first
 * instruction. So the child is forked early and waits on a socket until it is released. It then runs as the
 * user who called sudo, with DebugNonSafepoints added to JAVA_TOOL_OPTIONS. */
#pragma once

#include "output/destination.h"

struct child {
    pid_t pid;        /* 0: none */
    int start_socket; /* a socket to the child until its exec */
    const char *name;
};

/* The user who called sudo, or -1 for both. */
struct owner child_invoking_user(void);

/* Forks a child that waits, so that sampling can begin before its first instruction. Reports failures. */
int child_prepare(struct child *child, char **arguments);
/* Lets the child exec the command. Returns 0, or reports why it cannot and returns a negative errno. */
int child_release(struct child *child);
/* Waits for its end, passing on the signals that arrive. Returns its status as a shell would. */
int child_wait(struct child *child, int signal_fd);
