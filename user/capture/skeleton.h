/* The header that bpftool generates from the BPF object, with its programs, maps and variables as C
 * fields. */
#pragma once

#include <bpf/libbpf.h>

#include "bpf/sample.h"

#ifdef __clang_analyzer__
/* The analyzer assumes that libbpf frees nothing, and finds a leak in the generated code. */
void destroy_skeleton(struct bpf_object_skeleton *skeleton);
#define bpf_object__destroy_skeleton destroy_skeleton
#endif
#include "capture.skel.h"
