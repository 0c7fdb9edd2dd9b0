/* Chooses the BPF programs for a recording and this kernel, loads them and attaches them. */
#pragma once

#include <bpf/libbpf.h>

#include "capture/capture.h"

#ifdef __clang_analyzer__
/* The analyzer assumes that libbpf frees nothing, and finds a leak in the generated code. */
void destroy_skeleton(struct bpf_object_skeleton *skeleton);
#define bpf_object__destroy_skeleton destroy_skeleton
#endif
#include "capture.skel.h"

struct programs {
    struct capture_bpf *bpf;
    size_t cpu_count;
    VECTOR(struct bpf_link *) links;
    struct bpf_link *survey; /* one of the links */
};

/* Reports what is wrong and returns a negative errno on failure. All zeros may be passed to the other two. */
int programs_start(struct programs *programs, const struct capture_options *options);
void programs_detach(struct programs *programs);
void programs_free(struct programs *programs);
