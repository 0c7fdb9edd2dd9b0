/* What a thread was doing at a sample, as the JVM and the kernel see it. */
#pragma once

#include <stdint.h>

/* A thread that is not the JVM's own kind, such as a collector's, is in the VM while it runs and blocked
 * while not. */
enum jvm_state { JVM_JAVA, JVM_NATIVE, JVM_VM, JVM_BLOCKED, JVM_STATE_COUNT };
enum wait_reason { WAIT_NONE, WAIT_MONITOR, WAIT_OBJECT, WAIT_PARK, WAIT_SLEEP, WAIT_SAFEPOINT, WAIT_IO };
enum kernel_state { KERNEL_RUNNING, KERNEL_RUNNABLE, KERNEL_SLEEPING };

struct thread_state {
    uint8_t jvm, reason, kernel;
    uint8_t is_unknown; /* it came from a file that does not say */
};

static inline const char *jvm_state_name(enum jvm_state state)
{
    return (const char *[]){"java", "native", "vm", "blocked"}[state];
}

static inline const char *wait_reason_name(enum wait_reason reason)
{
    return (const char *[]){"", "monitor", "Object.wait", "park", "sleep", "safepoint", "I/O"}[reason];
}

static inline const char *kernel_state_name(enum kernel_state state)
{
    return (const char *[]){"running", "runnable", "sleeping"}[state];
}
