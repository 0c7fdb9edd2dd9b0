#include "capture/programs.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "base/vector.h"
#include "capture/counters.h"
#include "capture/kernel.h"
#include "capture/skeleton.h"
#include "capture/timer_schedule.h"

enum {
    RING_BYTES_PER_CPU = 2 << 20,
    SMALLEST_RING = 8 << 20,
    LARGEST_RING = 256 << 20,
    MAX_THREADS = 1 << 16,
    MAX_CANDIDATES = 1 << 12
};

struct attachment {
    const struct bpf_program *program;
    struct bpf_link *link; /* NULL until the start */
    pid_t pid;             /* of a probe; otherwise 0 */
};

struct programs {
    struct capture_bpf *bpf;
    const char *btf_path;
    size_t cpu_count;
    bool is_modern;
    VECTOR(struct attachment) attachments;
    VECTOR(struct counter) counters;
    uint32_t hotplug_steps; /* BPF's count when the counters were opened */
    struct counter timer;
    struct timer_schedule schedule;
};

static int print_library_message(enum libbpf_print_level level, const char *format, va_list arguments)
{
    return level == LIBBPF_WARN && getenv("HOTWALK_DEBUG") ? vfprintf(stderr, format, arguments) : 0;
}

static int refuse_programs(int error)
{
    return log_failure(error,
                       "the kernel refused the BPF program: %s; it needs Linux 5.10 or later, without "
                       "lockdown or a seccomp filter against bpf(). HOTWALK_DEBUG=1 shows the details",
                       strerror(error));
}

static uint32_t ring_size(size_t cpu_count)
{
    uint32_t size = SMALLEST_RING;

    while (size < cpu_count * RING_BYTES_PER_CPU && size < LARGEST_RING)
        size *= 2;
    return size;
}

static struct bpf_program *find_program(const struct programs *programs, const char *name)
{
    char *legacy_name = alloc_printf("%s_legacy", name);
    struct bpf_program *legacy =
        programs->is_modern ? NULL : bpf_object__find_program_by_name(programs->bpf->obj, legacy_name);

    free(legacy_name);
    return legacy ? legacy : bpf_object__find_program_by_name(programs->bpf->obj, name);
}

static void configure_for_any_recording(struct programs *programs)
{
    struct capture_bpf *bpf = programs->bpf;
    struct bpf_program *program;

    bpf_object__for_each_program (program, bpf->obj)
        bpf_program__set_autoload(program, false);
    programs_enable_attached(programs, "on_hotplug");
    if (kernel_has_own_btf())
        programs_enable_attached(programs, "scan_tasks");
    if (programs->is_modern)
        programs_enable(programs, "name_kernel_function");

    bpf_map__set_max_entries(bpf->maps.ring, ring_size(programs->cpu_count));
    bpf->rodata->ring_size = ring_size(programs->cpu_count);
    /* A kernel that is new enough for FRED gets the older programs only if its BTF comes from a file. */
    bpf->rodata->has_fred_frames =
        programs->btf_path && kernel_btf_has_struct(programs->btf_path, "fred_frame");
    bpf->rodata->page_size = (uint32_t)getpagesize();
    bpf->rodata->pid_namespace = kernel_pid_namespace();
}

struct programs *programs_open(const char *btf_path)
{
    LIBBPF_OPTS(bpf_object_open_opts, options, .btf_custom_path = btf_path);

    libbpf_set_print(print_library_message);
    if (kernel_require_privileges() || kernel_require_btf(btf_path))
        return NULL;
    int cpu_count = libbpf_num_possible_cpus();
    struct capture_bpf *bpf = cpu_count > 0 ? capture_bpf__open_opts(&options) : NULL;
    if (!bpf) {
        refuse_programs(errno);
        return NULL;
    }

    struct programs *programs = alloc_zeroed(1, sizeof(*programs));
    *programs = (struct programs){
        .bpf = bpf, .btf_path = btf_path, .cpu_count = (size_t)cpu_count, .is_modern = kernel_is_modern()};
    configure_for_any_recording(programs);
    return programs;
}

void programs_close(struct programs *programs)
{
    if (!programs)
        return;
    vector_for_each (attachment, &programs->attachments)
        bpf_link__destroy(attachment->link);
    vector_free(&programs->attachments);
    counter_detach(&programs->timer);
    vector_for_each (counter, &programs->counters)
        counter_detach(counter);
    vector_free(&programs->counters);
    capture_bpf__destroy(programs->bpf);
    free(programs);
}

struct capture_bpf *programs_skeleton(const struct programs *programs)
{
    return programs->bpf;
}

size_t programs_cpu_count(const struct programs *programs)
{
    return programs->cpu_count;
}

struct capture_settings *programs_settings(const struct programs *programs)
{
    return &programs->bpf->rodata->settings;
}

struct bpf_program *programs_enable(struct programs *programs, const char *name)
{
    struct bpf_program *program = find_program(programs, name);

    bpf_program__set_autoload(program, true);
    return program;
}

void programs_enable_attached(struct programs *programs, const char *name)
{
    if (!bpf_program__autoload(find_program(programs, name)))
        vector_push(&programs->attachments, (struct attachment){.program = programs_enable(programs, name)});
}

void programs_enable_on(struct programs *programs, const char *name, const struct source *source)
{
    vector_push(&programs->counters,
                (struct counter){programs_enable(programs, name), *source, programs->cpu_count, NULL});
}

void programs_enable_timer(struct programs *programs, uint64_t interval)
{
    const struct source clock = {SOURCE_COUNTER, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, interval,
                                 "the timer"};

    programs->timer =
        (struct counter){programs_enable(programs, "on_timer"), clock, programs->cpu_count, NULL};
    programs->schedule.interval = interval;
}

void programs_enable_switches(struct programs *programs, bool samples_every_switch)
{
    struct capture_settings *settings = programs_settings(programs);

    settings->follows_switches = true;
    settings->samples_every_switch |= samples_every_switch;
    /* Only those events tell the wait for a CPU from the wait before it. */
    if (samples_every_switch)
        programs_enable_attached(programs, "on_wakeup");
    programs_enable_attached(programs, "on_switch");
    bpf_map__set_max_entries(programs->bpf->maps.switch_states, MAX_THREADS);
}

void programs_enable_candidates(struct programs *programs)
{
    programs_enable_attached(programs, "on_fork");
    bpf_map__set_max_entries(programs->bpf->maps.candidates, MAX_CANDIDATES);
}

static int attach_by_sections(struct programs *programs)
{
    vector_for_each (attachment, &programs->attachments) {
        int error = (attachment->link = bpf_program__attach(attachment->program)) ? 0 : errno;
        if (error)
            return log_failure(error,
                               "cannot follow the scheduler: %s; use a kernel built with CONFIG_BPF_EVENTS=y",
                               strerror(error));
    }
    return 0;
}

/* One that fails does not keep the others from a CPU that has come online. */
static int attach_counters(struct programs *programs, bool stops_at_failure)
{
    int error = programs->timer.program ? counter_attach(&programs->timer) : 0;

    vector_for_each (counter, &programs->counters)
        if (!error || !stops_at_failure)
            error = counter_attach(counter);
    return error;
}

int programs_start(struct programs *programs)
{
    uint64_t interval = programs->schedule.interval;

    if (interval && kernel_require_interval(timer_schedule_shortest_period(interval)))
        return -ERANGE;
    if (programs_settings(programs)->follows_switches && kernel_require_iterators())
        return -ENOTSUP;
    int error = capture_bpf__load(programs->bpf);
    if (error)
        return refuse_programs(-error);
    error = attach_by_sections(programs);
    return error ? error : attach_counters(programs, true);
}

int programs_set_target(struct programs *programs, pid_t pid, const struct target_config *config)
{
    return bpf_map__update_elem(programs->bpf->maps.targets, &pid, sizeof(pid), config, sizeof(*config),
                                BPF_ANY);
}

void programs_remove_target(struct programs *programs, pid_t pid)
{
    bpf_map__delete_elem(programs->bpf->maps.targets, &pid, sizeof(pid), 0);
}

void programs_forget_candidate(struct programs *programs, pid_t pid)
{
    bpf_map__delete_elem(programs->bpf->maps.candidates, &pid, sizeof(pid), 0);
}

/* The kernel ties a probe to a perf event, and takes it out when the descriptor closes, however hotwalk
 * ends. */
int programs_add_probe(struct programs *programs, pid_t pid, const struct bpf_program *program, int fd,
                       uint64_t offset)
{
    char path[32];

    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    struct bpf_link *link = bpf_program__attach_uprobe(program, false, pid, path, offset);
    if (!link)
        return -errno;
    vector_push(&programs->attachments, (struct attachment){program, link, pid});
    return 0;
}

int programs_follow_thread(struct programs *programs, pid_t pid, pid_t tid, const struct bpf_program *program)
{
    int fd = catalog_open_switches(tid);
    struct bpf_link *link = fd < 0 ? NULL : bpf_program__attach_perf_event(program, fd);
    int error = link ? 0 : -errno;

    if (link)
        vector_push(&programs->attachments, (struct attachment){program, link, pid});
    else if (fd >= 0)
        close(fd);
    return error;
}

static void *destroy_link(void *link)
{
    bpf_link__destroy(link);
    return NULL;
}

/* Taking a probe out waits for about a tenth of a second in the kernel, which the ring cannot. */
static void destroy_aside(struct bpf_link *link)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, destroy_link, link))
        destroy_link(link);
    else
        pthread_detach(thread);
}

void programs_remove_probes(struct programs *programs, pid_t pid, const struct bpf_program *program)
{
    for (size_t i = programs->attachments.count; i--;) {
        struct attachment *attachment = &programs->attachments.items[i];
        if (attachment->pid == pid && (!program || attachment->program == program)) {
            destroy_aside(attachment->link);
            *attachment = programs->attachments.items[--programs->attachments.count];
        }
    }
}

void programs_follow_hotplug(struct programs *programs)
{
    uint32_t steps = programs->bpf->bss->hotplug_steps;

    if (steps != programs->hotplug_steps)
        attach_counters(programs, false);
    programs->hotplug_steps = steps;
}

uint64_t programs_vary_timer(struct programs *programs, uint64_t now)
{
    struct timer_schedule *schedule = &programs->schedule;

    if (!schedule->interval)
        return UINT64_MAX;
    if (now >= schedule->next_restart_at) {
        timer_schedule_restart(schedule, now);
        counter_draw_periods(&programs->timer, schedule);
    }
    return schedule->next_restart_at;
}

struct bpf_link *programs_task_iterator(const struct programs *programs)
{
    const struct bpf_program *program = find_program(programs, "scan_tasks");

    vector_for_each (attachment, &programs->attachments)
        if (attachment->program == program)
            return attachment->link;
    return NULL;
}

const char *programs_name_kernel_function(struct programs *programs, uint64_t address)
{
    LIBBPF_OPTS(bpf_test_run_opts, request, .ctx_in = &address, .ctx_size_in = sizeof(address));
    char *name = programs->bpf->bss->kernel_name;

    if (!programs->is_modern ||
        bpf_prog_test_run_opts(bpf_program__fd(programs->bpf->progs.name_kernel_function), &request))
        return NULL;
    /* A module's name follows a space. Without a symbol the kernel prints the address, which is secret. */
    name[text_starts_with(name, "0x") ? 0 : strcspn(name, " ")] = '\0';
    return name;
}
