/* A profile of a JVM that is often stopped must say so, whatever its events. The JVM's own counters give the
 * sum of its safepoints, and BPF reads them after each one. The watch turns the differences between readings
 * into pauses. It also asks each JVM's control group how long the kernel has held it back. */
#pragma once

#include "events/accounting.h"
#include "targets/target_set.h"

struct pause_watch {
    struct programs *programs;
    struct accounting *accounting;
    const struct bpf_program *program;
    struct map jvms; /* by pid */
    uint64_t polled_at;
};

/* Before the programs start. */
void pause_watch_open(struct pause_watch *watch, struct programs *programs, struct accounting *accounting);
/* Takes in the JVMs that have started, and reads what BPF does not. */
void pause_watch_update(struct pause_watch *watch, const struct target_set *targets, uint64_t now);
void pause_watch_take_reading(struct pause_watch *watch, const struct pause_reading *reading);
/* These two put all that has happened until then into the profile. The ring must have been drained. */
void pause_watch_flush(struct pause_watch *watch, uint64_t time);
void pause_watch_forget(struct pause_watch *watch, const struct target *target, uint64_t time);
void pause_watch_close(struct pause_watch *watch);
