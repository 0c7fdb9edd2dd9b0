/* BPF picks the addresses at which allocations are to be caught, but cannot set a hardware watchpoint itself.
 * So it sends requests, which are carried out here.
 *
 * A thread can fill a TLAB in microseconds, so a watchpoint must be in place before the thread goes on. Each
 * CPU therefore has a real-time thread here. A request wakes the one on its own CPU, which takes the place of
 * the JVM's thread just for the time of one system call. */
#pragma once

#include <bpf/libbpf.h>
#include <stdbool.h>
#include <sys/types.h>

#include "bpf/sample.h"

struct watchpoints;

/* Whether this machine gives hotwalk a watchpoint, and reports its hits. */
bool watchpoints_are_available(void);

/* `program` runs at each hit, and `requests` is the map that brings watch_requests. Returns NULL on
 * failure. */
struct watchpoints *watchpoints_open(const struct bpf_program *program, const struct bpf_map *requests);
void watchpoints_close(struct watchpoints *watchpoints);

/* A request is ignored if a later one for the thread has been carried out. */
void watchpoints_set(struct watchpoints *watchpoints, const struct watch_request *request);
void watchpoints_forget_process(struct watchpoints *watchpoints, pid_t pid);
/* Frees those of the threads that have ended without a request to do so. */
void watchpoints_forget_ended_threads(struct watchpoints *watchpoints);
