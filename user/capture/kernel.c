#include "capture/kernel.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
#define MAX_RATE_SETTING "/proc/sys/kernel/perf_event_max_sample_rate"

bool kernel_has_capability(int capability)
{
    cap_t held = cap_get_proc();
    cap_flag_value_t value;
    bool is_held = held && cap_get_flag(held, capability, CAP_EFFECTIVE, &value) == 0 && value == CAP_SET;

    cap_free(held);
    return is_held;
}

int kernel_require_privileges(void)
{
    if (kernel_has_capability(CAP_SYS_ADMIN) ||
        (kernel_has_capability(CAP_BPF) && kernel_has_capability(CAP_PERFMON)))
        return 0;
    return log_failure(EPERM,
                       "not privileged to sample with BPF; run with sudo, or grant CAP_BPF, CAP_PERFMON and "
                       "CAP_SYS_PTRACE");
}

bool kernel_has_own_btf(void)
{
    return access(KERNEL_BTF, R_OK) == 0;
}

bool kernel_btf_has_struct(const char *path, const char *name)
{
    struct btf *types = btf__parse(path, NULL);
    bool is_found = types && btf__find_by_name_kind(types, name, BTF_KIND_STRUCT) > 0;

    btf__free(types);
    return is_found;
}

int kernel_require_btf(const char *path)
{
    if (!path && kernel_has_own_btf())
        return 0;
    if (!path)
        return log_failure(ENOENT, "the kernel's BTF is missing from " KERNEL_BTF
                                   "; mount /sys, give this kernel's BTF with --btf FILE, or use a kernel "
                                   "built with CONFIG_DEBUG_INFO_BTF=y");

    if (kernel_btf_has_struct(path, "task_struct"))
        return 0;
    int error = access(path, R_OK) ? errno : 0;
    return log_failure(EINVAL,
                       "%s holds no kernel BTF%s%s; make it from this kernel's vmlinux with 'pahole "
                       "--btf_encode_detached FILE vmlinux'",
                       path, error ? ": " : "", error ? strerror(error) : "");
}

int kernel_require_iterators(void)
{
    if (kernel_has_own_btf())
        return 0;
    return log_failure(ENOTSUP, "finding sleeping threads needs the kernel's own BTF, which --btf cannot "
                                "replace; use another event, or a kernel built with CONFIG_DEBUG_INFO_BTF=y");
}

bool kernel_read_setting(const char *path, char *text, size_t size)
{
    FILE *file = fopen(path, "re");

    if (!file)
        return false;
    text[fread(text, 1, size - 1, file)] = '\0';
    text[strcspn(text, "\n")] = '\0';
    fclose(file);
    return true;
}

/* Past this rate the kernel would skip samples without a word. */
int kernel_require_interval(uint64_t interval)
{
    char line[32];
    uint64_t rate = kernel_read_setting(MAX_RATE_SETTING, line, sizeof(line)) ? strtoull(line, NULL, 10) : 0;

    if (!rate || SECOND / interval <= rate)
        return 0;
    return log_failure(ERANGE,
                       "the kernel allows %" PRIu64 " samples a second, and the timer's rate varies by a "
                       "third; use a longer -i, or raise " MAX_RATE_SETTING,
                       rate);
}

bool kernel_is_modern(void)
{
    return kernel_has_own_btf() &&
           libbpf_probe_bpf_helper(BPF_PROG_TYPE_PERF_EVENT, BPF_FUNC_find_vma, NULL) == 1;
}

/* On aarch64 the trap comes before the write, and the kernel must step the thread over it. Before 6.6 it did
 * not for an event with a BPF program, and the thread hit the watchpoint for ever. */
bool kernel_runs_bpf_at_watchpoints(void)
{
    struct utsname kernel;

    return uname(&kernel) == 0 &&
           (strcmp(kernel.machine, "x86_64") == 0 || strverscmp(kernel.release, "6.6") >= 0);
}

uint32_t kernel_pid_namespace(void)
{
    const ino_t initial = 0xeffffffc; /* PROC_PID_INIT_INO */
    struct stat status;

    return stat("/proc/self/ns/pid", &status) || status.st_ino == initial ? 0 : (uint32_t)status.st_ino;
}

void kernel_drop_privileges(bool adds_probes_later)
{
    static const cap_value_t needed[] = {
        CAP_BPF,                /* to tell BPF what has been learnt about a target */
        CAP_SYS_PTRACE,         /* to read its memory */
        CAP_CHECKPOINT_RESTORE, /* to open its libraries through map_files */
        CAP_DAC_READ_SEARCH,    /* to read those */
        CAP_DAC_OVERRIDE,       /* the same, and to write where the user asked */
        CAP_CHOWN,              /* to give the files to the user who called sudo, */
        CAP_FOWNER,             /* and to replace that user's older ones */
        CAP_KILL,               /* to pass signals on to a command */
        CAP_PERFMON,            /* to sample a CPU that comes online */
        CAP_SYS_ADMIN,          /* only to add probes, on newer kernels, and watchpoints on Debian's */
    };
    size_t count = ARRAY_LENGTH(needed) - !adds_probes_later;
    cap_t kept = cap_init();

    for (size_t i = 0; i < count; i++) {
        /* Container runtimes that predate CAP_BPF grant its parent instead. */
        cap_value_t held =
            needed[i] == CAP_BPF && !kernel_has_capability(CAP_BPF) ? CAP_SYS_ADMIN : needed[i];
        if (kernel_has_capability(held)) {
            cap_set_flag(kept, CAP_PERMITTED, 1, &held, CAP_SET);
            cap_set_flag(kept, CAP_EFFECTIVE, 1, &held, CAP_SET);
        }
    }
    /* Root would get them all back from an exec. */
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    cap_set_proc(kept);
    cap_free(kept);
}
