/* The kernel types that the BPF programs use. Only the fields in use are declared: CO-RE finds their
 * offsets in the running kernel. */
#pragma once

typedef unsigned char __u8;
typedef unsigned short __u16;
typedef unsigned int __u32;
typedef unsigned long long __u64;
typedef int __s32;
typedef long long __s64;
typedef __u16 __be16;
typedef __u32 __be32;
typedef __u32 __wsum;
typedef _Bool bool;

enum { false, true };
enum {
    BPF_MAP_TYPE_HASH = 1,
    BPF_MAP_TYPE_ARRAY = 2,
    BPF_MAP_TYPE_PERF_EVENT_ARRAY = 4,
    BPF_MAP_TYPE_PERCPU_ARRAY = 6,
    BPF_MAP_TYPE_LRU_HASH = 9,
    BPF_MAP_TYPE_QUEUE = 22,
    BPF_MAP_TYPE_RINGBUF = 27
};
enum { BPF_RB_NO_WAKEUP = 1, BPF_RB_FORCE_WAKEUP = 2 };
enum { BPF_RB_AVAIL_DATA = 0 };
enum { BPF_ANY = 0, BPF_NOEXIST = 1, BPF_EXIST = 2 };
#define BPF_F_CURRENT_CPU 0xffffffffULL
enum { TASK_RUNNING = 0, TASK_DEAD = 0x80 };

#if defined(__TARGET_ARCH_x86_64)
#include "vmlinux/x86_64.h"
#elif defined(__TARGET_ARCH_aarch64)
#include "vmlinux/aarch64.h"
#endif

struct bpf_perf_event_data {
    struct user_registers regs;
    __u64 sample_period, addr;
};

struct bpf_raw_tracepoint_args {
    __u64 args[4];
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct ns_common {
    unsigned int inum;
};

struct pid_namespace {
    struct ns_common ns;
};

struct upid {
    int nr;
    struct pid_namespace *ns;
};

struct pid {
    unsigned int level;
    struct upid numbers[1];
};

struct rb_node {
    struct rb_node *rb_right;
    struct rb_node *rb_left;
};

struct rb_root {
    struct rb_node *rb_node;
};

struct vm_area_struct {
    unsigned long vm_start;
    unsigned long vm_end;
    struct rb_node vm_rb;
};

struct xol_area {
    unsigned long vaddr;
};

struct uprobes_state {
    struct xol_area *xol_area;
};

struct mm_struct {
    struct uprobes_state uprobes_state;
    struct rb_root mm_rb;
    unsigned long start_stack;
};

struct vm_struct {
    unsigned int nr_pages;
};

struct return_instance {
    unsigned long stack, orig_ret_vaddr;
    struct return_instance *next;
};

struct uprobe_task {
    struct return_instance *return_instances;
    unsigned long vaddr, xol_vaddr;
};

struct task_struct {
    unsigned int __state;
    int pid, tgid;
    unsigned long nvcsw, nivcsw;
    char comm[16];
    void *stack;
    struct vm_struct *stack_vm_area;
    struct mm_struct *mm;
    struct task_struct *group_leader;
    struct pid *thread_pid;
    __u64 self_exec_id, start_time;
    struct uprobe_task *utask;
    struct thread_struct thread;
};

struct task_struct___before_5_14 {
    long state;
};

/* Newer kernels have made it narrower. Kernels for one CPU lack it. */
struct task_struct___smp {
    unsigned char on_cpu;
};

struct bpf_iter_meta {
    struct seq_file *seq;
};

struct bpf_iter__task {
    struct bpf_iter_meta *meta;
    struct task_struct *task;
};

#pragma clang attribute pop
