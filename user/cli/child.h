/* The command that follows "--". */
#pragma once

#include "output/destination.h"

struct child {
    pid_t pid; /* 0: none */
    int gate;  /* a socket to the child until its exec */
    const char *name;
};

/* The user who called sudo, or -1 for both. */
struct owner child_invoking_user(void);

/* Forks a child that waits, so that sampling can begin before its first instruction. Reports failures. */
int child_prepare(struct child *child, char **arguments);
/* Lets it run. Returns 0, or reports why it cannot and returns a negative errno. */
int child_release(struct child *child);
/* Waits for its end, passing on the signals that arrive. Returns its status as a shell would. */
int child_wait(struct child *child, int signal_fd);
