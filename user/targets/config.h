/* BPF reads a few of the JVM's fields at each sample, but cannot look up where they are. So userspace works
 * out their offsets once the JVM has started, and passes them in the target's config. */
#pragma once

#include "bpf/sample.h"
#include "hotspot/jvm.h"

/* The JVM must have started. Leaves alone what is not the JVM's to say. */
void target_config_describe(struct target_config *config, const struct jvm *jvm);
/* Offsets that cost reads to find, and that only waits for locks need. */
void target_config_describe_locks(struct lock_path *path, const struct jvm *jvm);
