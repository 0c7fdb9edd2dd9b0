/* A stack alone does not tell whether its thread was running or waiting, or for what. A sample's state says
 * that three ways: as the JVM sees it, as the kernel does, and by the reason for a wait. */
#pragma once

#include <stdint.h>

/* A thread that is not the JVM's own kind, such as a collector's, is in the VM while it runs and blocked
 * while not. */
enum jvm_state { JVM_JAVA, JVM_NATIVE, JVM_VM, JVM_BLOCKED, JVM_STATE_COUNT };
enum wait_reason { WAIT_NONE, WAIT_MONITOR, WAIT_OBJECT, WAIT_PARK, WAIT_SLEEP, WAIT_SAFEPOINT, WAIT_IO };
enum kernel_state { KERNEL_RUNNING, KERNEL_RUNNABLE, KERNEL_SLEEPING };

struct thread_state {
    uint8_t jvm, reason, kernel;
};

enum { WAIT_REASON_COUNT = WAIT_IO + 1, KERNEL_STATE_COUNT = KERNEL_SLEEPING + 1 };

/* A small number for each state. 0 is for a sample from a file that does not say, which reads as all
 * zeros. */
static inline uint32_t thread_state_to_id(struct thread_state state)
{
    return 1U + state.jvm + JVM_STATE_COUNT * (state.reason + WAIT_REASON_COUNT * (uint32_t)state.kernel);
}

static inline struct thread_state thread_state_from_id(uint32_t id)
{
    id -= id > 0;
    return (struct thread_state){(uint8_t)(id % JVM_STATE_COUNT),
                                 (uint8_t)(id / JVM_STATE_COUNT % WAIT_REASON_COUNT),
                                 (uint8_t)(id / JVM_STATE_COUNT / WAIT_REASON_COUNT)};
}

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
