/* All BPF programs are in one object, but a recording loads only those that its events need: each costs time
 * in the verifier, and some need a newer kernel. So the object is opened first, the events enable programs
 * and set constants, and then all of it is loaded and attached at once. Nothing is sampled until there is a
 * target. */
#pragma once

#include <sys/types.h>

#include "bpf/sample.h"
#include "capture/catalog.h"

struct programs;
struct bpf_link;
struct bpf_program;
struct capture_bpf;

/* `btf_path` is NULL for the kernel's own. Reports a failure and returns NULL. */
struct programs *programs_open(const char *btf_path);
void programs_close(struct programs *programs);
/* capture/skeleton.h declares its fields. */
struct capture_bpf *programs_skeleton(const struct programs *programs);
size_t programs_cpu_count(const struct programs *programs);

/* Before the start */

/* They may be read at any time. */
struct capture_settings *programs_settings(const struct programs *programs);
/* Has the program of this name loaded, in the form that suits the kernel, and returns it. */
struct bpf_program *programs_enable(struct programs *programs, const char *name);
/* The same for a program that the start attaches to what its section names, */
void programs_enable_attached(struct programs *programs, const char *name);
/* and for one that the start attaches to a counter or a tracepoint. The source's name must last. */
void programs_enable_on(struct programs *programs, const char *name, const struct source *source);
/* There is one timer. The interval is in nanoseconds of CPU time. */
void programs_enable_timer(struct programs *programs, uint64_t interval);
/* Follows the threads off the CPU: at every switch, or else only at those that the settings ask for. */
void programs_enable_switches(struct programs *programs, bool samples_every_switch);
/* Has BPF report the processes that may have become JVMs. */
void programs_enable_candidates(struct programs *programs);

/* Reports what is wrong, and returns a negative errno. */
int programs_start(struct programs *programs);

/* After the start */

int programs_set_target(struct programs *programs, pid_t pid, const struct target_config *config);
void programs_remove_target(struct programs *programs, pid_t pid);
/* BPF tells of a candidate only once, until this is called. */
void programs_forget_candidate(struct programs *programs, pid_t pid);

/* Puts a probe on a function, in this process only. Returns 0 or a negative errno. */
int programs_add_probe(struct programs *programs, pid_t pid, const struct bpf_program *program, int fd,
                       uint64_t offset);
/* Runs a program whenever this thread of the process leaves the CPU. It counts as one of the process's
 * probes. */
int programs_follow_thread(struct programs *programs, pid_t pid, pid_t tid,
                           const struct bpf_program *program);
/* Takes out the process's probes that run this program; with NULL, all of them. */
void programs_remove_probes(struct programs *programs, pid_t pid, const struct bpf_program *program);

/* Extends sampling to the CPUs that have come online since the last call. */
void programs_follow_hotplug(struct programs *programs);
/* Gives the timer a new period if one is due, and returns when the next is. */
uint64_t programs_vary_timer(struct programs *programs, uint64_t now);

/* The iterator over tasks; NULL on a kernel without its own BTF. */
struct bpf_link *programs_task_iterator(const struct programs *programs);
/* The kernel's own name for the function at an address, until the next call: empty if it has none, and NULL
 * if this kernel cannot be asked. */
const char *programs_name_kernel_function(struct programs *programs, uint64_t address);
