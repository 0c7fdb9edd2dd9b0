/* Loads the BPF programs, attaches them, and hands over what they send. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "capture/assembly.h"
#include "capture/catalog.h"

struct capture;

/* What they are given lasts only until they return. */
struct capture_handlers {
    void (*take_sample)(void *context, const struct sample *sample, const struct assembly *pieces);
    void (*take_thread_event)(void *context, const struct thread_event *event);
    void *context;
};

struct capture_options {
    uint64_t interval; /* nanoseconds of CPU time between samples; 0 for no timer */
    struct duties duties;
    struct source others[OTHER_EVENTS];
    size_t other_count;
    bool finds_candidates;
    const char *btf_path; /* NULL: the kernel's own */
    struct capture_handlers handlers;
};

/* What BPF does at a probe. */
enum probe_kind {
    PROBE_ALLOCATION,
    PROBE_THREAD_START,
    PROBE_THREAD_EXIT,
    PROBE_EXCEPTION,
    PROBE_OTHER, /* the first of OTHER_EVENTS */
    PROBE_KINDS = PROBE_OTHER + OTHER_EVENTS,
};

#define pace_of(duties, cause) (&(duties)->paces[(cause)-CAUSE_ALLOCATION])

/* Reports what is wrong and returns NULL on failure. Nothing is sampled until there is a target. */
struct capture *capture_open(const struct capture_options *options);
void capture_close(struct capture *capture);

int capture_set_target(struct capture *capture, pid_t pid, const struct target_config *config);
void capture_remove_target(struct capture *capture, pid_t pid);
/* Puts a probe on a function, in this process only. Returns 0 or a negative errno. */
int capture_add_probe(struct capture *capture, pid_t pid, enum probe_kind kind, int fd, uint64_t offset);
/* Takes out the process's probes of one kind. */
void capture_remove_probes(struct capture *capture, pid_t pid, enum probe_kind kind);
/* Takes out all its probes and watchpoints. */
void capture_leave_process(struct capture *capture, pid_t pid);
/* BPF tells of a candidate only once, until this is called. */
void capture_forget_candidate(struct capture *capture, pid_t pid);

/* Extends sampling to the CPUs that have come online since the last call. */
void capture_follow_hotplug(struct capture *capture);

/* Whether allocations inside a TLAB can be caught. */
bool capture_has_watchpoints(const struct capture *capture);
void capture_watch(struct capture *capture, const struct watch_request *request);
/* Call this from time to time. */
void capture_free_unused_watchpoints(struct capture *capture);
/* For a sample in a new object. Returns false if BPF has not read the class again since. */
bool capture_final_class(const struct capture *capture, const struct sample *sample, uint64_t *klass);

/* Gives the timer a new period if one is due, and returns when the next is. */
uint64_t capture_vary_timer(struct capture *capture, uint64_t now);

/* The kernel's own name for the function at an address, until the next call: empty if it has none, and NULL
 * if this kernel cannot be asked. */
const char *capture_name_kernel_function(struct capture *capture, uint64_t address);

/* Readable when BPF asks for an early drain. */
int capture_wakeup_fd(const struct capture *capture);
/* Hands over the samples that are waiting, and no more than that. */
void capture_drain(struct capture *capture);
/* Samples that found the ring full. */
uint64_t capture_lost(const struct capture *capture);
/* Events that were passed over to keep the ring from filling up. */
uint64_t capture_shed(const struct capture *capture);

/* The sample has room for a stack of SAMPLE_STACK_LIMIT, and nothing from the target's memory yet. Returns
 * whether the survey should go on. */
typedef bool survey_handler(void *context, struct sample *sample);

/* Shows the targets' threads, so that what BPF needs to know can be learnt from them. The timer and the
 * switches are sampled from the end of the first peek. */
void capture_peek(struct capture *capture, survey_handler *handle);

/* The rest needs follows_switches. */

/* Finds the targets' threads that are off the CPU unreported: all that were never seen, and those that left
 * unsampled at least `shortest` ago. It wakes none, and drains the ring as it goes. */
void capture_survey(struct capture *capture, uint64_t shortest, survey_handler *handle);
/* Whether a surveyed thread has stayed off the CPU, so that what was read of its memory since is true of it.
 */
bool capture_is_still_absent(const struct capture *capture, const struct sample *sample);
/* For a thread that began to wait for a lock unseen. */
void capture_add_waiter(struct capture *capture, const struct sample *sample);
/* Changes whenever a thread leaves the CPU unsampled. */
uint64_t capture_unsampled_absences(const struct capture *capture);
