#include "capture/programs.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/log.h"
#include "capture/kernel.h"

enum {
    RING_BYTES_PER_CPU = 2 << 20,
    SMALLEST_RING = 8 << 20,
    LARGEST_RING = 256 << 20,
    MAX_THREADS = 1 << 16,
    MAX_METERS = 1 << 14,
    MAX_CANDIDATES = 1 << 12
};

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

/* The form of a program that suits this kernel. */
static struct bpf_program *form_of(const struct programs *programs, const char *name)
{
    char full_name[64];

    snprintf(full_name, sizeof(full_name), "%s%s", name, programs->is_modern ? "" : "_legacy");
    return bpf_object__find_program_by_name(programs->bpf->obj, full_name);
}

static struct bpf_program *other_program(const struct programs *programs, enum source_kind kind, size_t slot)
{
    char name[32];

    snprintf(name, sizeof(name), "on_%s_%zu", (const char *[]){"counter", "tracepoint", "function"}[kind],
             slot);
    return form_of(programs, name);
}

/* Only these events tell the wait for a CPU from the wait before it. */
static bool needs_wakeups(const struct capture_options *options)
{
    return options->duties.follows_switches && options->duties.samples_every_switch;
}

static bool samples_allocations(const struct capture_options *options)
{
    return pace_of(&options->duties, CAUSE_ALLOCATION)->interval;
}

static struct bpf_program *probe_program(const struct programs *programs, enum probe_kind kind)
{
    static const char *const names[] = {[PROBE_ALLOCATION] = "on_allocation",
                                        [PROBE_THREAD_START] = "on_java_thread_start",
                                        [PROBE_THREAD_EXIT] = "on_java_thread_exit",
                                        [PROBE_EXCEPTION] = "on_exception"};

    return kind >= PROBE_OTHER ? other_program(programs, SOURCE_FUNCTION, kind - PROBE_OTHER)
                               : form_of(programs, names[kind]);
}

static void choose_programs(const struct programs *programs, const struct capture_options *options)
{
    const struct duties *duties = &options->duties;
    struct bpf_program *program;

    bpf_object__for_each_program (program, programs->bpf->obj)
        bpf_program__set_autoload(program, false);
    bpf_program__set_autoload(form_of(programs, "on_timer"), options->interval);
    bpf_program__set_autoload(form_of(programs, "on_switch"), duties->follows_switches);
    bpf_program__set_autoload(form_of(programs, "survey"), kernel_has_own_btf());
    for (enum probe_kind kind = PROBE_ALLOCATION; kind <= PROBE_THREAD_EXIT; kind++)
        bpf_program__set_autoload(probe_program(programs, kind), samples_allocations(options));
    bpf_program__set_autoload(form_of(programs, "on_watchpoint"), programs->bpf->rodata->has_watchpoints);
    bpf_program__set_autoload(probe_program(programs, PROBE_EXCEPTION),
                              pace_of(duties, CAUSE_EXCEPTION)->interval);
    bpf_program__set_autoload(programs->bpf->progs.name_kernel_function, programs->is_modern);
    bpf_program__set_autoload(programs->bpf->progs.on_hotplug, true);
    bpf_program__set_autoload(programs->bpf->progs.on_wakeup, needs_wakeups(options));
    bpf_program__set_autoload(programs->bpf->progs.on_fork, options->finds_candidates);
    for (size_t slot = 0; slot < options->other_count; slot++)
        bpf_program__set_autoload(other_program(programs, options->others[slot].kind, slot), true);
}

static int load(struct programs *programs, const struct capture_options *options)
{
    LIBBPF_OPTS(bpf_object_open_opts, open_options, .btf_custom_path = options->btf_path);
    struct capture_bpf *bpf = programs->bpf = capture_bpf__open_opts(&open_options);
    const struct duties *duties = &options->duties;

    if (!bpf)
        return -errno;
    bpf->rodata->has_watchpoints = samples_allocations(options) && watchpoints_are_available();
    choose_programs(programs, options);
    bpf_map__set_max_entries(bpf->maps.ring, ring_size(programs->cpu_count));
    bpf_map__set_max_entries(bpf->maps.switch_states, duties->follows_switches ? MAX_THREADS : 1);
    bpf_map__set_max_entries(bpf->maps.meters, samples_allocations(options) ? MAX_METERS : 1);
    /* Each sample in the ring may have an entry, and none is smaller than a piece. */
    bpf_map__set_max_entries(bpf->maps.final_classes, bpf->rodata->has_watchpoints
                                                          ? 2 * (ring_size(programs->cpu_count) / PIECE_SIZE)
                                                          : 1);
    bpf_map__set_max_entries(bpf->maps.candidates, options->finds_candidates ? MAX_CANDIDATES : 1);
    bpf->rodata->duties = *duties;
    bpf->rodata->ring_size = ring_size(programs->cpu_count);
    /* A kernel that is new enough for FRED gets the older programs only if its BTF comes from a file. */
    bpf->rodata->has_fred_frames =
        options->btf_path && kernel_btf_has_struct(options->btf_path, "fred_frame");
    bpf->rodata->page_size = (uint32_t)getpagesize();
    bpf->rodata->pid_namespace = kernel_pid_namespace();
    return capture_bpf__load(bpf);
}

static bool keep(struct programs *programs, struct bpf_link *link)
{
    if (link)
        vector_push(&programs->attachments, (struct attachment){.link = link});
    return link;
}

static int refuse_source(const struct source *source, int cpu, int error)
{
    if (source->type != PERF_TYPE_SOFTWARE && (error == ENOENT || error == EOPNOTSUPP || error == EINVAL))
        return log_failure(error, "this machine cannot sample %s; 'hotwalk list' shows what it can",
                           source->name);
    return log_failure(error,
                       "cannot start %s on CPU %d: %s; allow perf_event_open, and keep "
                       "kernel.perf_event_paranoid under 3 or grant CAP_SYS_ADMIN",
                       source->name, cpu, strerror(error));
}

/* Replaces what `event` holds, unless the CPU is offline. */
static int attach_on_cpu(const struct bpf_program *program, const struct source *source, int cpu,
                         struct attached_event *event)
{
    int fd = catalog_open(source, cpu);

    if (fd < 0)
        return errno == ENODEV ? 0 : refuse_source(source, cpu, errno);
    struct bpf_link *fresh = bpf_program__attach_perf_event(program, fd);
    if (!fresh) {
        int error = errno;
        close(fd);
        return refuse_source(source, cpu, error);
    }
    bpf_link__destroy(event->link);
    *event = (struct attached_event){.link = fresh, .fd = fd};
    return 0;
}

static int attach_counter(const struct programs *programs, const struct counter *counter)
{
    int error = 0;

    for (size_t cpu = 0; !error && cpu < programs->cpu_count; cpu++)
        error = attach_on_cpu(counter->program, &counter->source, (int)cpu, &counter->events[cpu]);
    return error;
}

/* Counters are per CPU and not per thread, so a new thread is followed from its first instruction. A
 * tracepoint runs its program on every CPU, wherever it was opened. */
static int attach_source(struct programs *programs, const struct bpf_program *program,
                         const struct source *source)
{
    if (source->kind == SOURCE_TRACEPOINT) {
        struct attached_event event = {0};
        int error = attach_on_cpu(program, source, sched_getcpu(), &event);
        keep(programs, event.link);
        return error;
    }
    struct counter counter = {program, *source,
                              alloc_zeroed(programs->cpu_count, sizeof(struct attached_event))};
    vector_push(&programs->counters, counter);
    return attach_counter(programs, &counter);
}

/* A CPU that was offline has no events, whether it had them before or not. */
void programs_follow_hotplug(struct programs *programs)
{
    uint32_t steps = programs->bpf->bss->hotplug_steps;

    if (steps == programs->hotplug_steps)
        return;
    programs->hotplug_steps = steps;
    vector_for_each (counter, &programs->counters)
        attach_counter(programs, counter);
}

uint64_t programs_vary_timer(struct programs *programs, uint64_t now)
{
    struct timer_schedule *schedule = &programs->timer;

    if (!schedule->interval)
        return UINT64_MAX;
    if (now >= schedule->next_restart_at) {
        struct attached_event *timers = programs->counters.items[0].events;
        timer_schedule_restart(schedule, now);
        for (size_t cpu = 0; cpu < programs->cpu_count; cpu++) {
            if (!timers[cpu].link)
                continue;
            timer_schedule_draw(schedule, &timers[cpu].period);
            ioctl(timers[cpu].fd, PERF_EVENT_IOC_PERIOD, &timers[cpu].period.length);
        }
    }
    return schedule->next_restart_at;
}

static int attach_to_scheduler(struct programs *programs, const struct capture_options *options)
{
    const struct capture_bpf *bpf = programs->bpf;

    if (keep(programs, bpf_program__attach(bpf->progs.on_hotplug)) &&
        (!options->finds_candidates || keep(programs, bpf_program__attach(bpf->progs.on_fork))) &&
        (!needs_wakeups(options) || keep(programs, bpf_program__attach(bpf->progs.on_wakeup))) &&
        (!options->duties.follows_switches ||
         keep(programs, bpf_program__attach(form_of(programs, "on_switch")))) &&
        (!kernel_has_own_btf() ||
         keep(programs, programs->survey = bpf_program__attach(form_of(programs, "survey")))))
        return 0;
    int error = errno;
    return log_failure(error, "cannot follow the scheduler: %s; use a kernel built with CONFIG_BPF_EVENTS=y",
                       strerror(error));
}

static int start_watchpoints(struct programs *programs)
{
    programs->watchpoints =
        watchpoints_open(form_of(programs, "on_watchpoint"), programs->bpf->maps.watch_requests);
    int error = programs->watchpoints ? 0 : errno;

    return error ? log_failure(
                       error,
                       "cannot start the threads that set watchpoints for -e alloc: %s; raise the limits "
                       "on threads and locked memory",
                       strerror(error))
                 : 0;
}

int programs_start(struct programs *programs, const struct capture_options *options)
{
    const struct source timer = {SOURCE_COUNTER, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK,
                                 options->interval, "the timer"};

    libbpf_set_print(print_library_message);
    if (kernel_require_privileges() || kernel_require_btf(options->btf_path) ||
        (options->interval && kernel_require_interval(timer_schedule_shortest_period(options->interval))) ||
        (options->duties.follows_switches && kernel_require_iterators()))
        return -EPERM;

    int cpu_count = libbpf_num_possible_cpus();
    programs->is_modern = kernel_is_modern();
    programs->cpu_count = cpu_count > 0 ? (size_t)cpu_count : 0;
    int error = cpu_count > 0 ? load(programs, options) : cpu_count;
    if (error)
        return log_failure(-error,
                           "the kernel refused the BPF program: %s; it needs Linux 5.10 or later, without "
                           "lockdown or a seccomp filter against bpf(). HOTWALK_DEBUG=1 shows the details",
                           strerror(-error));
    error = attach_to_scheduler(programs, options);
    if (!error && programs->bpf->rodata->has_watchpoints)
        error = start_watchpoints(programs);
    programs->timer.interval = options->interval;
    if (!error && options->interval)
        error = attach_source(programs, form_of(programs, "on_timer"), &timer);
    for (size_t slot = 0; !error && slot < options->other_count; slot++)
        if (options->others[slot].kind != SOURCE_FUNCTION)
            error = attach_source(programs, other_program(programs, options->others[slot].kind, slot),
                                  &options->others[slot]);
    return error;
}

/* The kernel ties a probe to a perf event, and takes it out when the descriptor closes, however hotwalk ends.
 */
int programs_add_probe(struct programs *programs, pid_t pid, enum probe_kind kind, int fd, uint64_t offset)
{
    const struct bpf_program *program = probe_program(programs, kind);
    char path[32];

    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    struct bpf_link *link = bpf_program__attach_uprobe(program, false, pid, path, offset);
    if (!link)
        return -errno;
    vector_push(&programs->attachments, (struct attachment){link, pid, kind});
    return 0;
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

void programs_remove_probes(struct programs *programs, pid_t pid, enum probe_kind kind)
{
    for (size_t i = programs->attachments.count; i--;) {
        struct attachment *attachment = &programs->attachments.items[i];
        if (attachment->pid == pid && attachment->probe_kind == kind) {
            destroy_aside(attachment->link);
            *attachment = programs->attachments.items[--programs->attachments.count];
        }
    }
}

void programs_free(struct programs *programs)
{
    watchpoints_close(programs->watchpoints);
    vector_for_each (attachment, &programs->attachments)
        bpf_link__destroy(attachment->link);
    vector_free(&programs->attachments);
    vector_for_each (counter, &programs->counters) {
        for (size_t cpu = 0; cpu < programs->cpu_count; cpu++)
            bpf_link__destroy(counter->events[cpu].link);
        free(counter->events);
    }
    vector_free(&programs->counters);
    capture_bpf__destroy(programs->bpf);
}
