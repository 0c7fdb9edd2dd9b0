/* Every program runs for all tasks of the machine, and must drop those that are no target. Userspace lists
 * the targets in a map, each with the offsets that BPF needs to read its JVM. This also gives the headers in
 * shared/ their way to a target's memory, which in BPF is that of the current process. */
#pragma once

#include "bpf/ring.bpf.h"

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 1024);
    __type(key, __u32);
    __type(value, struct target_config);
} targets SEC(".maps");

typedef void address_space;
#define CURRENT_PROCESS NULL
#define read_target_word(memory, address) read_user_word(address)
#define read_target(memory, address, bytes, size) (bpf_probe_read_user(bytes, size, (void *)(address)) == 0)
