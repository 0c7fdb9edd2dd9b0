/* Targets can be chosen by control group, and are labelled with their container. This module lists the
 * processes under a group, and takes a container's id from /proc/PID/cgroup. It works with cgroup v1 and
 * v2. */
#pragma once

#include "process/discover.h"

enum { CONTAINER_ID_LENGTH = 64 };

/* Takes the group's directory, or its path under /sys/fs/cgroup. Returns a descriptor, or -1 if it is no
 * group. */
int cgroup_open(const char *path);
/* Appends the processes of the group and of those below it that are in hotwalk's pid namespace. */
void cgroup_list(int group, pid_list *pids);
/* Container runtimes name a group after the container. Gives "" for a process in no such group. */
void cgroup_read_container_id(const struct process *process, char id[CONTAINER_ID_LENGTH + 1]);

/* How often, and for how many nanoseconds summed over the CPUs, a group has been stopped at its limit on CPU
 * time. */
struct throttling {
    uint64_t periods, time;
};

/* Opens cpu.stat of the nearest group around the process that has such a limit. Returns -1 if there is none.
 */
int cgroup_open_cpu_statistics(const struct process *process);
/* Fails unless the group has a limit. */
bool cgroup_read_throttling(int statistics, struct throttling *throttling);
