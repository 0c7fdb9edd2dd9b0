#pragma once

/* The start of pt_regs, which is ABI. */
struct user_registers {
    __u64 regs[31], sp, pc, pstate;
};

struct pt_regs {
    __u64 sp;
} __attribute__((preserve_access_index));

struct thread_struct {
    struct {
        unsigned long tp_value;
    } __attribute__((preserve_access_index)) uw;
} __attribute__((preserve_access_index));
