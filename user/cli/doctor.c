/* `hotwalk doctor`: goes through what a recording needs, with the very checks that a recording makes. */
#include <argp.h>
#include <sys/capability.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/log.h"
#include "capture/kernel.h"
#include "capture/ring.h"
#include "capture/watchpoints.h"
#include "cli/commands.h"
#include "cli/targets.h"
#include "targets/admission.h"
#include "targets/precise.h"

enum { KEY_BTF = 256, SETTING_SIZE = 128 };

struct doctor {
    const char *btf_path;
    const char *target;
    bool has_failed;
};

/* Chooses the heading for the messages that follow, which are failures unless said otherwise. */
static void heading(const char *verdict, const char *topic)
{
    static char prefix[32];

    snprintf(prefix, sizeof(prefix), "%-5s %-13s", verdict, topic);
    log_redirect(prefix);
}

#define say(verdict, topic, ...) (heading(verdict, topic), log_line(__VA_ARGS__))
#define fail(doctor, topic, ...) ((doctor)->has_failed = true, say("FAIL", topic, __VA_ARGS__))
/* `check` reports its own failure. */
#define passes(doctor, topic, check) (heading("FAIL", topic), (check) ? true : !((doctor)->has_failed = true))

static void check_kernel(struct doctor *doctor)
{
    struct utsname system;
    char *rest;

    uname(&system);
    long major = strtol(system.release, &rest, 10), minor = strtol(rest + (*rest == '.'), NULL, 10);
    if (major > 5 || (major == 5 && minor >= 10))
        say("ok", "kernel", "Linux %s on %s", system.release, system.machine);
    else
        say("note", "kernel", "Linux %s is older than 5.10; upgrade, unless BPF ring buffers were backported",
            system.release);

    if (passes(doctor, "BTF", kernel_require_btf(doctor->btf_path) == 0))
        say("ok", "BTF", "%s", doctor->btf_path ? doctor->btf_path : "built in");
}

static void check_capabilities(struct doctor *doctor)
{
    if (!passes(doctor, "capabilities", kernel_require_privileges() == 0))
        return;
    if (!kernel_has_capability(CAP_SYS_PTRACE))
        say("note", "capabilities",
            "without CAP_SYS_PTRACE only this user's JVMs can be read, if those; grant it");
    else if (!kernel_has_capability(CAP_SYSLOG) && !kernel_is_modern())
        say("note", "capabilities", "without CAP_SYSLOG kernel frames may have no names; grant it");
    else
        say("ok", "capabilities", "enough");
}

static void check_lockdown(struct doctor *doctor)
{
    char modes[SETTING_SIZE];

    if (!kernel_read_setting("/sys/kernel/security/lockdown", modes, sizeof(modes)))
        say("ok", "lockdown", "not reported");
    else if (strstr(modes, "[confidentiality]"))
        fail(doctor, "lockdown",
             "confidentiality mode keeps BPF from reading registers; boot with lockdown=integrity");
    else
        say("ok", "lockdown", "%s",
            strstr(modes, "[integrity]") ? "integrity, which allows sampling" : "none");
}

static void check_perf_settings(struct doctor *doctor)
{
    char paranoia[SETTING_SIZE], rate[SETTING_SIZE], pointers[SETTING_SIZE];

    if (!kernel_read_setting("/proc/sys/kernel/perf_event_paranoid", paranoia, sizeof(paranoia)) ||
        !kernel_read_setting("/proc/sys/kernel/perf_event_max_sample_rate", rate, sizeof(rate)))
        fail(doctor, "perf",
             "no settings in /proc/sys/kernel; mount /proc, or use a kernel built with CONFIG_PERF_EVENTS=y");
    else if (strtol(paranoia, NULL, 10) > 2 && !kernel_has_capability(CAP_SYS_ADMIN))
        say("note", "perf", "some kernels take perf_event_paranoid=%s to demand CAP_SYS_ADMIN; set it to 2",
            paranoia);
    else
        say("ok", "perf", "perf_event_paranoid=%s, up to %s samples a second", paranoia, rate);

    if (!kernel_is_modern() &&
        kernel_read_setting("/proc/sys/kernel/kptr_restrict", pointers, sizeof(pointers)) &&
        strtol(pointers, NULL, 10) > 1)
        say("note", "perf", "kernel frames will have no names; run 'sysctl kernel.kptr_restrict=1'");
}

/* With no target, the program drops every event. */
static void check_sampling(struct doctor *doctor)
{
    struct programs *programs = NULL;

    if (doctor->has_failed || !passes(doctor, "sampling", (programs = programs_open(doctor->btf_path))))
        return;
    struct sample_ring *ring = NULL;
    programs_enable_timer(programs, 10 * MILLISECOND);
    if (passes(doctor, "sampling",
               programs_start(programs) == 0 && (ring = ring_open(programs, &(struct ring_handlers){0}))))
        say("ok", "sampling", "the BPF program loads and the timers start");
    ring_close(ring);
    programs_close(programs);
}

static void check_watchpoints(const struct doctor *doctor)
{
    if (doctor->has_failed)
        return;
    if (!watchpoints_are_available())
        say("note", "watchpoints",
            "there are none, so -e alloc will be approximate; use a machine that has them, with Linux 6.6 or "
            "later on aarch64");
    else if (!kernel_has_capability(CAP_SYS_NICE))
        say("note", "watchpoints", "without CAP_SYS_NICE some of -e alloc may be approximate; grant it");
    else
        say("ok", "watchpoints", "available for -e alloc");
}

static void describe_jvm(const struct process *process, const struct jvm *jvm)
{
    say("ok", "target", "process %d is a HotSpot JVM, JDK %d", process->pid, jvm->vm.layout.jdk);
    if (!jvm->has_started)
        return;
    if (!jvm->vm.layout.stub_descriptions)
        say("note", "target",
            "libjvm.so has no symbols, so its functions and stubs will have no names, and -e alloc and -e "
            "safepoint are refused; install its debug info");
    if (!jvm->epochs.perf_addresses[PERF_UNLOADED])
        say("note", "target", "without perf data more must be read again and again; drop -XX:-UsePerfData");
    if (!jvm->flags.is_set[FLAG_DEBUG_NON_SAFEPOINTS])
        say("note", "target",
            "inlined leaves will be inferred; for recorded ones, start it with " RECORDED_LEAVES_FLAGS);
    else if (precise_is_in_use(process, jvm))
        say("note", "target",
            "DebugNonSafepoints is set while a --precise recording runs; code that was compiled before that "
            "has inferred leaves");
    else
        say("ok", "target", "DebugNonSafepoints is set, so code compiled since then has recorded leaves");
}

static void check_target(struct doctor *doctor)
{
    struct profile profile = {0};
    struct elf_cache elf_cache = {0};
    struct target *target = NULL;
    pid_list pids = {0};

    if (passes(doctor, "target", targets_resolve_one(doctor->target, &pids) == 0) &&
        passes(doctor, "target",
               (target =
                    admit_jvm(pids.items[0], &profile, &(struct target_options){.elf_cache = &elf_cache})))) {
        describe_jvm(target_process(target), target_jvm(target));
        target_close(target);
    }
    vector_free(&pids);
    profile_free(&profile);
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct doctor *doctor = state->input;

    if (key == KEY_BTF)
        doctor->btf_path = argument;
    else if (key == ARGP_KEY_ARG && !doctor->target)
        doctor->target = argument;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

int doctor_main(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"btf", KEY_BTF, "FILE", 0, "The BTF of a kernel that has none built in", 0}, {0}};
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .args_doc = "doctor [PID | MAIN_CLASS]",
        .doc = "Checks the kernel, the privileges and a JVM, and says what to change."};
    struct doctor doctor = {0};

    argp_parse(&parser, argc, argv, 0, NULL, &doctor);
    check_kernel(&doctor);
    check_capabilities(&doctor);
    check_lockdown(&doctor);
    check_perf_settings(&doctor);
    check_sampling(&doctor);
    check_watchpoints(&doctor);
    if (doctor.target)
        check_target(&doctor);
    return doctor.has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
