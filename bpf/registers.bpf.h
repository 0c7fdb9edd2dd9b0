/* All that the BPF programs know about architectures. */
#pragma once

#include "vmlinux/vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

/* Unwind rules in an epilogue still name slots that were just popped. */
enum { BYTES_BELOW_SP = 128 };
enum { LONGEST_INSTRUCTION = 15 };

/* Userspace looks this up. libbpf would seek a missing type among the modules, which takes CAP_SYS_ADMIN. */
const volatile bool has_fred_frames;

#if defined(__TARGET_ARCH_x86_64)

static __always_inline bool interrupted_kernel(const struct bpf_perf_event_data *event)
{
    return (event->regs.cs & 3) == 0;
}

static __always_inline __u64 *program_counter(struct user_registers *registers)
{
    return &registers->ip;
}

/* Of a function at its first instruction; from 0, and at most 3. */
static __always_inline __u64 argument_of(const struct user_registers *registers, int number)
{
    return number == 0   ? registers->di
           : number == 1 ? registers->si
           : number == 2 ? registers->dx
                         : registers->cx;
}

static __always_inline __u64 thread_pointer_of(struct task_struct *task)
{
    return BPF_CORE_READ(task, thread.fsbase);
}

/* On the kernel stack. A kernel that is built for FRED leaves two words. */
static __always_inline __u64 bytes_above_user_registers(void)
{
    return has_fred_frames ? 16 : 0;
}

/* Generational ZGC shifts the address to just above whichever remap bit is set. */
static __always_inline __u64 uncolour(__u64 reference)
{
    return reference >> (reference & 0x1000 ? 13 : reference & 0x2000 ? 14 : reference & 0x4000 ? 15 : 16);
}

#elif defined(__TARGET_ARCH_aarch64)

static __always_inline bool interrupted_kernel(const struct bpf_perf_event_data *event)
{
    return (event->regs.pstate & 0xf) != 0;
}

static __always_inline __u64 *program_counter(struct user_registers *registers)
{
    return &registers->pc;
}

static __always_inline __u64 argument_of(const struct user_registers *registers, int number)
{
    return registers->regs[number];
}

static __always_inline __u64 thread_pointer_of(struct task_struct *task)
{
    return BPF_CORE_READ(task, thread.uw.tp_value);
}

static __always_inline __u64 bytes_above_user_registers(void)
{
    return 0;
}

static __always_inline __u64 uncolour(__u64 reference)
{
    return reference >> 16;
}

#endif
