/* All commands that record begin and end in the same way. A session holds those shared steps: it finds the
 * targets or forks the command to profile, catches signals, starts the recording, and at the end waits for
 * the command's exit status. */
#pragma once

#include "cli/bystanders.h"
#include "cli/child.h"
#include "cli/options.h"
#include "process/discover.h"

#define SESSION_INIT                                                                                         \
    {                                                                                                        \
        .signal_fd = -1                                                                                      \
    }

struct session {
    struct sampling_options options;
    struct profile profile;
    struct recording *recording;
    struct child child;
    struct bystanders bystanders;
    pid_list pids;
    int signal_fd;
    uint64_t end; /* by the duration */
};

/* Both report their failures. Neither sampling nor the command runs before session_start. */
int session_find_targets(struct session *session);
int session_start(struct session *session);
/* Waits for a command, and returns the exit status. */
int session_end(struct session *session, bool has_failed);
