#include "capture/kernel.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
#define MAX_RATE_SETTING "/proc/sys/kernel/perf_event_max_sample_rate"

static bool has_capability(cap_t held, cap_value_t capability)
{
    cap_flag_value_t value;
    return held && cap_get_flag(held, capability, CAP_EFFECTIVE, &value) == 0 && value == CAP_SET;
}

int kernel_require_privileges(void)
{
    cap_t held = cap_get_proc();
    bool is_enough = has_capability(held, CAP_SYS_ADMIN) ||
                     (has_capability(held, CAP_BPF) && has_capability(held, CAP_PERFMON));

    cap_free(held);
    if (is_enough)
        return 0;
    return log_failure(EPERM,
                       "not privileged to sample with BPF; run with sudo, or grant CAP_BPF, CAP_PERFMON and "
                       "CAP_SYS_PTRACE");
}

int kernel_require_btf(void)
{
    if (access(KERNEL_BTF, R_OK) == 0)
        return 0;
    return log_failure(ENOENT,
                       "the kernel's BTF is missing from " KERNEL_BTF "; mount /sys, or use a kernel built "
                       "with CONFIG_DEBUG_INFO_BTF=y");
}

/* Past this rate the kernel would skip samples without a word. */
int kernel_require_interval(uint64_t interval)
{
    FILE *file = fopen(MAX_RATE_SETTING, "re");
    char line[32] = "";

    if (file) {
        line[fread(line, 1, sizeof(line) - 1, file)] = '\0';
        fclose(file);
    }
    uint64_t rate = strtoull(line, NULL, 10);
    if (!rate || SECOND / interval <= rate)
        return 0;
    return log_failure(
        ERANGE, "the kernel allows %" PRIu64 " samples a second; use a longer -i, or raise " MAX_RATE_SETTING,
        rate);
}

bool kernel_is_modern(void)
{
    return libbpf_probe_bpf_helper(BPF_PROG_TYPE_PERF_EVENT, BPF_FUNC_find_vma, NULL) == 1;
}

uint32_t kernel_pid_namespace(void)
{
    const ino_t initial = 0xeffffffc; /* PROC_PID_INIT_INO */
    struct stat status;

    return stat("/proc/self/ns/pid", &status) || status.st_ino == initial ? 0 : (uint32_t)status.st_ino;
}

void kernel_drop_privileges(void)
{
    static const cap_value_t needed[] = {
        CAP_BPF,                /* to tell BPF what has been learnt about a target */
        CAP_SYS_PTRACE,         /* to read its memory */
        CAP_CHECKPOINT_RESTORE, /* to open its libraries through map_files */
        CAP_DAC_OVERRIDE,       /* to read those, and to write where the user asked */
        CAP_CHOWN,              /* to give the files to the user who called sudo, */
        CAP_FOWNER,             /* and to replace that user's older ones */
        CAP_KILL,               /* to pass signals on to a command */
    };
    cap_t held = cap_get_proc(), kept = cap_init();

    for (size_t i = 0; i < ARRAY_LENGTH(needed); i++) {
        if (has_capability(held, needed[i])) {
            cap_set_flag(kept, CAP_PERMITTED, 1, &needed[i], CAP_SET);
            cap_set_flag(kept, CAP_EFFECTIVE, 1, &needed[i], CAP_SET);
        }
    }
    /* Root would get them all back from an exec. */
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    cap_set_proc(kept);
    cap_free(held);
    cap_free(kept);
}
