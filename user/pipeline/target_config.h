/* Tells BPF where a JVM keeps what it has to read. */
#pragma once

#include "bpf/sample.h"
#include "hotspot/jvm.h"

/* The JVM must have started. Leaves alone what is not the JVM's to say. */
void target_config_describe(struct target_config *config, const struct jvm *jvm);
/* Offsets that cost reads to find, and that only waits for locks need. */
void target_config_describe_locks(struct lock_path *path, const struct jvm *jvm);
