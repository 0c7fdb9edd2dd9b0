/* The kernel saves a thread's registers differently on x86-64 and aarch64. This header has the same few
 * functions for each, and no other BPF file knows of architectures. */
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

enum { BYTES_PUSHED_BY_CALL = 8 };

/* A breakpoint's trap leaves pc behind its one byte, until the kernel puts it back. Returns 0 if there is
 * none. */
static __always_inline __u64 breakpoint_around(__u64 pc)
{
    enum { INT3 = 0xcc };
    __u8 bytes[2];

    bpf_probe_read_user(bytes, sizeof(bytes), (void *)pc - 1);
    return bytes[1] == INT3 ? pc : bytes[0] == INT3 ? pc - 1 : 0;
}

/* Of a function at its first instruction; from 0, and at most 3. */
static __always_inline __u64 argument_of(const struct user_registers *registers, int number)
{
    return number == 0   ? registers->di
           : number == 1 ? registers->si
           : number == 2 ? registers->dx
                         : registers->cx;
}

/* In the stubs with which JDK 8's C1 allocates */
static __always_inline __u64 new_object_of_c1(const struct user_registers *registers)
{
    return registers->ax;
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

enum { BYTES_PUSHED_BY_CALL = 0 };

/* The registers stay true to the program while the kernel handles a breakpoint. */
static __always_inline __u64 breakpoint_around(__u64 pc)
{
    return 0;
}

static __always_inline __u64 argument_of(const struct user_registers *registers, int number)
{
    return registers->regs[number];
}

static __always_inline __u64 new_object_of_c1(const struct user_registers *registers)
{
    return registers->regs[0];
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
