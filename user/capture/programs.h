/* Chooses the BPF programs for a recording and this kernel, loads them and attaches them. */
#pragma once

#include <bpf/libbpf.h>

#include "capture/capture.h"
#include "capture/timer_schedule.h"
#include "capture/watchpoints.h"

#ifdef __clang_analyzer__
/* The analyzer assumes that libbpf frees nothing, and finds a leak in the generated code. */
void destroy_skeleton(struct bpf_object_skeleton *skeleton);
#define bpf_object__destroy_skeleton destroy_skeleton
#endif
#include "capture.skel.h"

struct attached_event {
    struct bpf_link *link; /* NULL if there is none */
    int fd;                /* of the perf event, which the link owns */
    struct timer_period period;
};

struct counter {
    const struct bpf_program *program;
    struct source source;
    struct attached_event *events; /* by CPU; there is none for one that has not been online */
};

struct programs {
    struct capture_bpf *bpf;
    size_t cpu_count;
    bool is_modern;
    VECTOR(struct attachment {
        struct bpf_link *link;
        pid_t pid; /* of a probe; otherwise 0 */
        enum probe_kind probe_kind;
    }) attachments;
    struct bpf_link *survey;         /* one of the attachments; NULL on a kernel without its own BTF */
    VECTOR(struct counter) counters; /* the timer is the first, if there is one */
    struct timer_schedule timer;
    struct watchpoints *watchpoints; /* NULL unless they are needed and available */
    uint32_t hotplug_steps;          /* BPF's count when the counters were opened */
};

/* Reports what is wrong and returns a negative errno on failure. All zeros may be passed to programs_free. */
int programs_start(struct programs *programs, const struct capture_options *options);
void programs_follow_hotplug(struct programs *programs);
uint64_t programs_vary_timer(struct programs *programs, uint64_t now);
int programs_add_probe(struct programs *programs, pid_t pid, enum probe_kind kind, int fd, uint64_t offset);
void programs_remove_probes(struct programs *programs, pid_t pid, enum probe_kind kind);
void programs_free(struct programs *programs);
