/* The command that follows "--". */
#pragma once

#include "output/destination.h"

struct command {
    pid_t pid; /* 0: none */
    int gate;  /* a socket to the child until its exec */
    const char *name;
};

/* The user who called sudo, or -1 for both. */
struct owner command_invoking_user(void);

/* Forks a child that waits, so that sampling can begin before its first instruction. Reports failures. */
int command_prepare(struct command *command, char **arguments);
/* Lets it run. Returns 0, or reports why it cannot and returns a negative errno. */
int command_release(struct command *command);
/* Waits for its end, passing on the signals that arrive. Returns its status as a shell would. */
int command_wait(struct command *command, int signal_fd);
