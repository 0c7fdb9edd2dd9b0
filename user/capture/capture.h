/* Loads the BPF programs, runs them on every CPU, and hands over what they send. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "capture/assembly.h"

struct capture;

/* Both last only until the function returns. */
typedef void sample_handler(void *context, const struct sample *sample, const struct assembly *pieces);

struct capture_options {
    uint64_t interval;    /* nanoseconds of CPU time */
    const char *btf_path; /* NULL: the kernel's own */
    sample_handler *handle;
    void *context;
};

/* Reports what is wrong and returns NULL on failure. Nothing is sampled until there is a target. */
struct capture *capture_open(const struct capture_options *options);
void capture_close(struct capture *capture);

int capture_set_target(struct capture *capture, pid_t pid, const struct target_config *config);
void capture_remove_target(struct capture *capture, pid_t pid);
void capture_stop(struct capture *capture);

/* Readable when BPF asks for an early drain. */
int capture_wakeup_fd(const struct capture *capture);
/* Hands over the samples that are waiting, and no more than that. */
void capture_drain(struct capture *capture);
/* Samples that found the ring full. */
uint64_t capture_lost(const struct capture *capture);
