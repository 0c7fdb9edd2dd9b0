#include "capture/capture.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "capture/kernel.h"

#ifdef __clang_analyzer__
/* The analyzer assumes that libbpf frees nothing, and finds a leak in the generated code. */
void destroy_skeleton(struct bpf_object_skeleton *skeleton);
#define bpf_object__destroy_skeleton destroy_skeleton
#endif
#include "capture.skel.h"

enum { RING_BYTES_PER_CPU = 2 << 20, SMALLEST_RING = 8 << 20, LARGEST_RING = 256 << 20 };

/* Ends a drain that would otherwise chase a producer for ever. */
enum { CAUGHT_UP = -EINTR };

struct capture {
    struct capture_options options;
    struct capture_bpf *bpf;
    struct ring_buffer *ring;
    VECTOR(struct bpf_link *) links;
    struct assembly *assemblies;
    size_t cpu_count;
    uint64_t drain_started_at;
};

static int print_library_message(enum libbpf_print_level level, const char *format, va_list arguments)
{
    return level == LIBBPF_WARN && getenv("HOTWALK_DEBUG") ? vfprintf(stderr, format, arguments) : 0;
}

static int receive(void *context, void *data, size_t size)
{
    struct capture *capture = context;
    const struct record_header *header = data;

    (void)size;
    if (header->cpu >= capture->cpu_count)
        return 0;
    struct assembly *assembly = &capture->assemblies[header->cpu];
    if (header->type == RECORD_PIECE) {
        assembly_add(assembly, data);
        return 0;
    }
    assembly_select(assembly, header->time);
    capture->options.handle(capture->options.context, data, assembly);
    return header->time > capture->drain_started_at + MILLISECOND ? CAUGHT_UP : 0;
}

static uint32_t ring_size(size_t cpu_count)
{
    uint32_t size = SMALLEST_RING;

    while (size < cpu_count * RING_BYTES_PER_CPU && size < LARGEST_RING)
        size *= 2;
    return size;
}

/* Returns the program that suits this kernel, or NULL. */
static struct bpf_program *load(struct capture *capture)
{
    LIBBPF_OPTS(bpf_object_open_opts, options, .btf_custom_path = capture->options.btf_path);
    struct capture_bpf *bpf = capture->bpf = capture_bpf__open_opts(&options);
    if (!bpf)
        return NULL;

    bool is_modern = kernel_is_modern();
    uint32_t size = ring_size(capture->cpu_count);
    bpf_program__set_autoload(bpf->progs.on_tick, is_modern);
    bpf_program__set_autoload(bpf->progs.on_tick_before_5_17, !is_modern);
    bpf_map__set_max_entries(bpf->maps.ring, size);
    bpf->rodata->wake_threshold = size / 4;
    bpf->rodata->page_size = (uint32_t)getpagesize();
    bpf->rodata->pid_namespace = kernel_pid_namespace();
    if (capture_bpf__load(bpf) ||
        !(capture->ring = ring_buffer__new(bpf_map__fd(bpf->maps.ring), receive, capture, NULL)))
        return NULL;
    return is_modern ? bpf->progs.on_tick : bpf->progs.on_tick_before_5_17;
}

/* Events are per CPU and not per thread, so a new thread is followed from its first instruction. */
static int attach(struct capture *capture, const struct bpf_program *program)
{
    struct perf_event_attr timer = {
        .size = sizeof(timer),
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = capture->options.interval,
        .exclude_idle = 1,
        .disabled = 1,
    };

    for (size_t cpu = 0; cpu < capture->cpu_count; cpu++) {
        int fd = (int)syscall(SYS_perf_event_open, &timer, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
        if (fd < 0 && errno == ENODEV) /* offline */
            continue;
        struct bpf_link *link = fd < 0 ? NULL : bpf_program__attach_perf_event(program, fd);
        if (!link) {
            int error = errno;
            if (fd >= 0)
                close(fd);
            return log_failure(error,
                               "cannot start the timer on CPU %zu: %s; allow perf_event_open, and keep "
                               "kernel.perf_event_paranoid under 3 or grant CAP_SYS_ADMIN",
                               cpu, strerror(error));
        }
        vector_push(&capture->links, link);
    }
    return 0;
}

struct capture *capture_open(const struct capture_options *options)
{
    libbpf_set_print(print_library_message);
    if (kernel_require_privileges() || kernel_require_btf(options->btf_path) ||
        kernel_require_interval(options->interval))
        return NULL;

    struct capture *capture = alloc_zeroed(1, sizeof(*capture));
    int cpu_count = libbpf_num_possible_cpus();
    capture->options = *options;
    capture->cpu_count = cpu_count > 0 ? (size_t)cpu_count : 0;
    capture->assemblies = alloc_zeroed(capture->cpu_count, sizeof(*capture->assemblies));

    const struct bpf_program *program = cpu_count > 0 ? load(capture) : NULL;
    if (!program)
        log_line("the kernel refused the BPF program: %s; it needs Linux 5.10 or later, without lockdown or "
                 "a seccomp "
                 "filter against bpf(). HOTWALK_DEBUG=1 shows the details",
                 strerror(errno));
    if (program && attach(capture, program) == 0)
        return capture;
    capture_close(capture);
    return NULL;
}

void capture_stop(struct capture *capture)
{
    vector_for_each (link, &capture->links)
        bpf_link__destroy(*link);
    vector_free(&capture->links);
}

void capture_close(struct capture *capture)
{
    if (!capture)
        return;
    capture_stop(capture);
    ring_buffer__free(capture->ring);
    capture_bpf__destroy(capture->bpf);
    for (size_t cpu = 0; cpu < capture->cpu_count; cpu++)
        assembly_free(&capture->assemblies[cpu]);
    free(capture->assemblies);
    free(capture);
}

int capture_set_target(struct capture *capture, pid_t pid, const struct target_config *config)
{
    return bpf_map__update_elem(capture->bpf->maps.targets, &pid, sizeof(pid), config, sizeof(*config),
                                BPF_ANY);
}

void capture_remove_target(struct capture *capture, pid_t pid)
{
    bpf_map__delete_elem(capture->bpf->maps.targets, &pid, sizeof(pid), 0);
}

int capture_wakeup_fd(const struct capture *capture)
{
    return ring_buffer__epoll_fd(capture->ring);
}

void capture_drain(struct capture *capture)
{
    capture->drain_started_at = clock_now();
    ring_buffer__consume(capture->ring);
}

uint64_t capture_lost(const struct capture *capture)
{
    return capture->bpf->bss->lost_samples;
}
