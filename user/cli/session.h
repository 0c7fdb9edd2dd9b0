/* What the commands that record have in common: targets, signals, and a command's life. */
#pragma once

#include "cli/child.h"
#include "cli/options.h"
#include "target/discover.h"

#define SESSION_INIT                                                                                         \
    {                                                                                                        \
        .signal_fd = -1                                                                                      \
    }

struct session {
    struct sampling_options options;
    struct profile profile;
    struct recording *recording;
    struct child child;
    pid_list pids;
    int signal_fd;
    uint64_t end; /* by the duration */
};

/* These two report their failures. Nothing runs before the second. */
int session_find_targets(struct session *session);
int session_start(struct session *session);
/* Waits for a command, and returns the exit status. */
int session_end(struct session *session, bool has_failed);
