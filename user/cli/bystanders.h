/* A build tool's command may only be a client, which hands the work to a daemon that an earlier command has
 * left running. The daemon is no descendant, so a profile of the command would miss nearly everything. This
 * module compares the command's CPU time with that of the user's older processes, and says so if a JVM among
 * them had more. */
#pragma once

#include "process/discover.h"

struct bystanders {
    VECTOR(struct bystander) all;
    struct process command; /* its pid is 0 if nothing has been noted */
};

/* Notes the processes of the command's user that could be JVMs. Call it just before the command starts. */
void bystanders_note(struct bystanders *bystanders, pid_t command);
/* Says nothing until the command has ended: only then does its time include its descendants'. It must not
 * have been waited for. */
void bystanders_report(struct bystanders *bystanders);
void bystanders_free(struct bystanders *bystanders);
