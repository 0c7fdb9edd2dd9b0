/* Kernels differ in their types and helpers, and this header holds all such differences. Each function takes
 * `modern` as a constant: true from 5.17, which has bpf_task_pt_regs and bpf_find_vma if it has its own BTF.
 * An older verifier rejects a callback even in dead code, so each program that takes snapshots is compiled in
 * both forms, and userspace loads one. */
#pragma once

#include "bpf/registers.bpf.h"

#define IN_BOTH_FORMS(section, name, context_type, body)                                                     \
    SEC(section) int name(context_type *context)                                                             \
    {                                                                                                        \
        return body(context, true);                                                                          \
    }                                                                                                        \
    SEC(section) int name##_legacy(context_type *context)                                                    \
    {                                                                                                        \
        return body(context, false);                                                                         \
    }

const volatile __u32 page_size;

enum { DEFAULT_KERNEL_STACK_SIZE = 16 << 10, MAPPING_TREE_DEPTH = 48 };

struct address_range {
    __u64 start;
    __u64 end;
};

/* Only a modern kernel knows the pointer's type, which its helpers demand. */
static __always_inline struct task_struct *current_task(bool modern)
{
    return modern ? bpf_get_current_task_btf() : (struct task_struct *)bpf_get_current_task();
}

static __always_inline __u32 run_state_of(struct task_struct *task)
{
    if (bpf_core_field_exists(task->__state))
        return BPF_CORE_READ(task, __state);
    return BPF_CORE_READ((struct task_struct___before_5_14 *)task, state);
}

static __always_inline bool is_on_cpu(struct task_struct *task)
{
    struct task_struct___smp *smp = (void *)task;
    return bpf_core_field_exists(smp->on_cpu) && BPF_CORE_READ(smp, on_cpu);
}

/* NULL unless the task has ever hit a probe. A kernel may be built without uprobes. */
static __always_inline struct uprobe_task *probe_state_of(struct task_struct *task)
{
    return bpf_core_field_exists(task->utask) ? BPF_CORE_READ(task, utask) : NULL;
}

/* The kernel saves the user's registers at the top of the task's kernel stack on every entry. */
static __always_inline const struct user_registers *user_registers_of(struct task_struct *task, bool modern)
{
    if (modern)
        return (const struct user_registers *)bpf_task_pt_regs(task);

    __u64 size = DEFAULT_KERNEL_STACK_SIZE;
    if (bpf_core_field_exists(task->stack_vm_area))
        size = (__u64)BPF_CORE_READ(task, stack_vm_area, nr_pages) * page_size;
    return BPF_CORE_READ(task, stack) + size - bytes_above_user_registers() -
           bpf_core_type_size(struct pt_regs);
}

static long note_mapping(struct task_struct *task, struct vm_area_struct *mapping,
                         struct address_range *range)
{
    range->start = mapping->vm_start;
    range->end = mapping->vm_end;
    return 0;
}

/* Searches without the lock, so a tree that is being rebalanced may give a miss. */
static __always_inline bool search_mapping_tree(struct mm_struct *mm, __u64 address,
                                                struct address_range *range)
{
    if (!bpf_core_field_exists(mm->mm_rb))
        return false;

    struct rb_node *node = BPF_CORE_READ(mm, mm_rb.rb_node);
    for (int depth = 0; node && depth < MAPPING_TREE_DEPTH; depth++) {
        struct vm_area_struct *mapping = (void *)node - bpf_core_field_offset(struct vm_area_struct, vm_rb);
        range->start = BPF_CORE_READ(mapping, vm_start);
        range->end = BPF_CORE_READ(mapping, vm_end);
        if (address < range->start)
            node = BPF_CORE_READ(node, rb_left);
        else if (address >= range->end)
            node = BPF_CORE_READ(node, rb_right);
        else
            return true;
    }
    return false;
}

/* From 6.1 the mappings are in a maple tree, which only the helper can search. */
static __always_inline bool can_find_mapping(bool modern)
{
    return modern || bpf_core_field_exists(struct mm_struct, mm_rb);
}

static __always_inline bool find_mapping(struct task_struct *task, struct mm_struct *mm, __u64 address,
                                         struct address_range *range, bool modern)
{
    if (modern)
        return bpf_find_vma(task, address, note_mapping, range, 0) == 0;
    return search_mapping_tree(mm, address, range);
}
