/* Uprobes, hotwalk's own or another tool's, change a thread's registers and return addresses for a while.
 * This copies what the walker needs to see the thread as the program does. */
#pragma once

#include "bpf/compat.bpf.h"
#include "bpf/sample.h"

/* A probe on a function's return replaces the return address, and the kernel keeps the true one. */
static __always_inline void copy_displaced_returns(struct probe_effects *effects, struct task_struct *task,
                                                   struct uprobe_task *probed)
{
    struct return_instance *instance = BPF_CORE_READ(probed, return_instances);

    effects->trampoline = BPF_CORE_READ(task, mm, uprobes_state.xol_area, vaddr);
    for (int i = 0; i < DISPLACED_RETURNS; i++) {
        effects->returns[i].sp = instance ? BPF_CORE_READ(instance, stack) + BYTES_PUSHED_BY_CALL : 0;
        if (!instance)
            return;
        effects->returns[i].address = BPF_CORE_READ(instance, orig_ret_vaddr);
        instance = BPF_CORE_READ(instance, next);
    }
}

static __always_inline void copy_probe_effects(struct sample *sample, struct task_struct *task,
                                               bool is_in_kernel)
{
    __u64 *pc = program_counter((struct user_registers *)sample->registers);
    struct uprobe_task *probed = probe_state_of(task);

    sample->probes.breakpoint = is_in_kernel ? breakpoint_around(*pc) : 0;
    sample->probes.trampoline = 0;
    if (!probed)
        return;
    copy_displaced_returns(&sample->probes, task, probed);
    /* The instruction that a breakpoint has displaced runs in a page of the kernel's. */
    if (*pc - BPF_CORE_READ(probed, xol_vaddr) <= LONGEST_INSTRUCTION)
        *pc += BPF_CORE_READ(probed, vaddr) - BPF_CORE_READ(probed, xol_vaddr);
}
