/* A target may exit at any time and have its pid reused, and it may see another file system than hotwalk
 * does. So a process is held by a pidfd and by descriptors for its /proc directory and its root, which a
 * later process with the same pid cannot take over. Its files are opened through those. Its memory is read
 * with process_vm_readv, behind struct memory. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "process/memory.h"

struct process {
    struct memory memory;
    pid_t pid;
    int pidfd; /* readable once the process has exited */
    int proc_dir;
    int root_dir;
    uint64_t bulk_bytes, bulk_limit; /* read in large spans so far, and the sum past which such reads fail */
};

/* Returns 0 or a negative errno, and reports nothing. */
int process_open(struct process *process, pid_t pid);
void process_close(struct process *process);
bool process_has_exited(struct process *process);
/* While a thread other than the first calls exec, reads fail as if the process had exited. This clears
 * memory.is_gone again, unless it really has. */
void process_note_exec(struct process *process);
/* Whether hotwalk is allowed to read its memory. */
bool process_is_readable(const struct process *process);
/* The numbers of fields in /proc/PID/stat */
enum stat_field {
    STAT_PARENT = 4,
    STAT_USER_TIME = 14,
    STAT_CHILDREN_SYSTEM_TIME = 17,
    STAT_THREADS = 20,
    STAT_START_TIME = 22
};
uint64_t process_read_stat(const struct process *process, enum stat_field wanted);
/* The kernel's short name for its program, for the caller to free; empty if it is gone. */
char *process_read_name(const struct process *process);
/* Its pid in its own namespace; 0 if it is gone. */
pid_t process_read_inner_pid(const struct process *process);
/* Returns a descriptor for that namespace, or -1. */
int process_open_pid_namespace(const struct process *process);
/* The nanoseconds that it has spent on CPUs, with those of the children that it has waited for. */
uint64_t process_cpu_time(const struct process *process);
/* Nanoseconds since it started. */
uint64_t process_age(const struct process *process);

/* Opens an entry of /proc/PID for reading, or returns NULL. */
FILE *process_open_entry(const struct process *process, const char *name);
/* These two open only regular files, and return -1 for any other. A path cannot leave the process's root. */
int process_open_path(const struct process *process, const char *path);
int process_open_mapped_file(const struct process *process, uint64_t start, uint64_t end);

/* hotwalk's only write to a target. */
bool process_write_byte(const struct process *process, uint64_t address, uint8_t value);
