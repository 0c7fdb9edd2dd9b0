#include "capture/programs.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/log.h"
#include "capture/kernel.h"

enum {
    RING_BYTES_PER_CPU = 2 << 20,
    SMALLEST_RING = 8 << 20,
    LARGEST_RING = 256 << 20,
    MAX_THREADS = 1 << 16
};

/* The form of a program that suits this kernel. */
#define FORM(bpf, name, is_modern) ((is_modern) ? (bpf)->progs.name : (bpf)->progs.name##_legacy)

static int print_library_message(enum libbpf_print_level level, const char *format, va_list arguments)
{
    return level == LIBBPF_WARN && getenv("HOTWALK_DEBUG") ? vfprintf(stderr, format, arguments) : 0;
}

static uint32_t ring_size(size_t cpu_count)
{
    uint32_t size = SMALLEST_RING;

    while (size < cpu_count * RING_BYTES_PER_CPU && size < LARGEST_RING)
        size *= 2;
    return size;
}

static int load(struct programs *programs, const struct capture_options *options, bool is_modern)
{
    LIBBPF_OPTS(bpf_object_open_opts, open_options, .btf_custom_path = options->btf_path);
    struct capture_bpf *bpf = programs->bpf = capture_bpf__open_opts(&open_options);
    struct bpf_program *program;

    if (!bpf)
        return -errno;
    bpf_object__for_each_program (program, bpf->obj)
        bpf_program__set_autoload(program, false);
    bpf_program__set_autoload(FORM(bpf, on_timer, is_modern), options->interval);
    bpf_program__set_autoload(FORM(bpf, on_switch, is_modern), options->follows_switches);
    bpf_program__set_autoload(FORM(bpf, survey, is_modern), options->follows_switches);
    bpf_program__set_autoload(bpf->progs.on_wakeup, options->follows_switches);

    uint32_t size = ring_size(programs->cpu_count);
    bpf_map__set_max_entries(bpf->maps.ring, size);
    bpf_map__set_max_entries(bpf->maps.switch_states, options->follows_switches ? MAX_THREADS : 1);
    bpf->rodata->follows_switches = options->follows_switches;
    bpf->bss->is_peeking = options->follows_switches;
    bpf->rodata->wake_threshold = size / 4;
    bpf->rodata->page_size = (uint32_t)getpagesize();
    bpf->rodata->pid_namespace = kernel_pid_namespace();
    return capture_bpf__load(bpf);
}

static bool keep(struct programs *programs, struct bpf_link *link)
{
    if (link)
        vector_push(&programs->links, link);
    return link;
}

/* Events are per CPU and not per thread, so a new thread is followed from its first instruction. */
static int attach_timers(struct programs *programs, const struct bpf_program *program, uint64_t interval)
{
    struct perf_event_attr timer = {
        .size = sizeof(timer),
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = interval,
        .exclude_idle = 1,
        .disabled = 1,
    };

    for (size_t cpu = 0; cpu < programs->cpu_count; cpu++) {
        int fd = (int)syscall(SYS_perf_event_open, &timer, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
        if (fd < 0 && errno == ENODEV) /* offline */
            continue;
        if (fd < 0 || !keep(programs, bpf_program__attach_perf_event(program, fd))) {
            int error = errno;
            if (fd >= 0)
                close(fd);
            return log_failure(error,
                               "cannot start the timer on CPU %zu: %s; allow perf_event_open, and keep "
                               "kernel.perf_event_paranoid under 3 or grant CAP_SYS_ADMIN",
                               cpu, strerror(error));
        }
    }
    return 0;
}

static int attach_to_scheduler(struct programs *programs, bool is_modern)
{
    const struct capture_bpf *bpf = programs->bpf;

    if (keep(programs, bpf_program__attach(bpf->progs.on_wakeup)) &&
        keep(programs, bpf_program__attach(FORM(bpf, on_switch, is_modern))) &&
        keep(programs, programs->survey = bpf_program__attach(FORM(bpf, survey, is_modern))))
        return 0;
    int error = errno;
    return log_failure(error, "cannot follow the scheduler: %s; use a kernel built with CONFIG_BPF_EVENTS=y",
                       strerror(error));
}

int programs_start(struct programs *programs, const struct capture_options *options)
{
    libbpf_set_print(print_library_message);
    if (kernel_require_privileges() || kernel_require_btf(options->btf_path) ||
        (options->interval && kernel_require_interval(options->interval)) ||
        (options->follows_switches && kernel_require_iterators()))
        return -EPERM;

    bool is_modern = kernel_is_modern();
    int cpu_count = libbpf_num_possible_cpus();
    programs->cpu_count = cpu_count > 0 ? (size_t)cpu_count : 0;
    int error = cpu_count > 0 ? load(programs, options, is_modern) : cpu_count;
    if (error)
        return log_failure(-error,
                           "the kernel refused the BPF program: %s; it needs Linux 5.10 or later, without "
                           "lockdown or a seccomp filter against bpf(). HOTWALK_DEBUG=1 shows the details",
                           strerror(-error));
    if (options->follows_switches)
        error = attach_to_scheduler(programs, is_modern);
    if (!error && options->interval)
        error = attach_timers(programs, FORM(programs->bpf, on_timer, is_modern), options->interval);
    return error;
}

void programs_detach(struct programs *programs)
{
    vector_for_each (link, &programs->links)
        bpf_link__destroy(*link);
    vector_free(&programs->links);
    programs->survey = NULL;
}

void programs_free(struct programs *programs)
{
    programs_detach(programs);
    capture_bpf__destroy(programs->bpf);
}
