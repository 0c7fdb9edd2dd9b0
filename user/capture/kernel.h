/* A recording can fail for many reasons that lie with the kernel: privileges, BTF, its version, its settings.
 * These functions check each one and name the cure, for recordings and for `doctor` alike. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each reports the cause and the cure, and returns a negative errno, if the need is not met. */
int kernel_require_privileges(void);
int kernel_require_btf(const char *path); /* NULL: the kernel's own */
int kernel_require_iterators(void);
int kernel_require_interval(uint64_t interval);

/* The first line of a file in /proc or /sys. */
bool kernel_read_setting(const char *path, char *text, size_t size);
bool kernel_has_capability(int capability);
bool kernel_has_own_btf(void);
bool kernel_btf_has_struct(const char *path, const char *name);
/* Whether BPF has the helpers that came with 5.17. */
bool kernel_is_modern(void);
/* Whether a thread gets past a watchpoint that runs BPF. */
bool kernel_runs_bpf_at_watchpoints(void);
/* The inode of this process's pid namespace; 0 for the initial one. */
uint32_t kernel_pid_namespace(void);

/* Gives up every capability that a running recording does not need. */
void kernel_drop_privileges(bool adds_probes_later);
