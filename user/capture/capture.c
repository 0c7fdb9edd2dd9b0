#include "capture/capture.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "capture/programs.h"

/* Ends a drain that would otherwise chase a producer for ever. */
enum { CAUGHT_UP = -EINTR };
enum { OPEN_SNAPSHOTS_PER_CPU = 8 };
enum { SURVEYED_SIZE = offsetof(struct sample, thread_window), SURVEYED_PER_READ = 16 };

struct capture {
    struct capture_handlers handlers;
    struct programs programs;
    struct ring_buffer *ring;
    struct assemblies assemblies;
    uint64_t drain_started_at;
};

static int receive(void *context, void *data, size_t size)
{
    struct capture *capture = context;
    const struct record_header *header = data;

    (void)size;
    if (header->type == RECORD_PIECE)
        assemblies_add(&capture->assemblies, data);
    else if (header->type == RECORD_SAMPLE)
        capture->handlers.take_sample(capture->handlers.context, data,
                                      assemblies_take(&capture->assemblies, data));
    else
        capture->handlers.take_thread_event(capture->handlers.context, data);
    return header->time > capture->drain_started_at + MILLISECOND ? CAUGHT_UP : 0;
}

struct capture *capture_open(const struct capture_options *options)
{
    struct capture *capture = alloc_zeroed(1, sizeof(*capture));

    capture->handlers = options->handlers;
    if (programs_start(&capture->programs, options) == 0) {
        capture->assemblies.limit = OPEN_SNAPSHOTS_PER_CPU * capture->programs.cpu_count;
        capture->ring =
            ring_buffer__new(bpf_map__fd(capture->programs.bpf->maps.ring), receive, capture, NULL);
        if (capture->ring)
            return capture;
        log_line("cannot map the ring buffer: %s; raise the limit on memory", strerror(errno));
    }
    capture_close(capture);
    return NULL;
}

void capture_close(struct capture *capture)
{
    if (!capture)
        return;
    ring_buffer__free(capture->ring);
    programs_free(&capture->programs);
    assemblies_free(&capture->assemblies);
    free(capture);
}

int capture_set_target(struct capture *capture, pid_t pid, const struct target_config *config)
{
    return bpf_map__update_elem(capture->programs.bpf->maps.targets, &pid, sizeof(pid), config,
                                sizeof(*config), BPF_ANY);
}

void capture_remove_target(struct capture *capture, pid_t pid)
{
    bpf_map__delete_elem(capture->programs.bpf->maps.targets, &pid, sizeof(pid), 0);
}

int capture_add_probe(struct capture *capture, pid_t pid, enum probe_kind kind, int fd, uint64_t offset)
{
    return programs_add_probe(&capture->programs, pid, kind, fd, offset);
}

void capture_remove_probes(struct capture *capture, pid_t pid, enum probe_kind kind)
{
    programs_remove_probes(&capture->programs, pid, kind);
}

void capture_leave_process(struct capture *capture, pid_t pid)
{
    for (enum probe_kind kind = 0; kind < PROBE_KINDS; kind++)
        programs_remove_probes(&capture->programs, pid, kind);
    if (capture->programs.watchpoints)
        watchpoints_forget_process(capture->programs.watchpoints, pid);
}

bool capture_has_watchpoints(const struct capture *capture)
{
    return capture->programs.watchpoints;
}

void capture_watch(struct capture *capture, const struct watch_request *request)
{
    if (capture->programs.watchpoints)
        watchpoints_set(capture->programs.watchpoints, request);
}

void capture_free_unused_watchpoints(struct capture *capture)
{
    if (capture->programs.watchpoints)
        watchpoints_forget_ended_threads(capture->programs.watchpoints);
}

bool capture_final_class(const struct capture *capture, const struct sample *sample, uint64_t *klass)
{
    return bpf_map__lookup_elem(capture->programs.bpf->maps.final_classes, &sample->snapshot_id,
                                sizeof(sample->snapshot_id), klass, sizeof(*klass), 0) == 0;
}

void capture_forget_candidate(struct capture *capture, pid_t pid)
{
    bpf_map__delete_elem(capture->programs.bpf->maps.candidates, &pid, sizeof(pid), 0);
}

void capture_follow_hotplug(struct capture *capture)
{
    programs_follow_hotplug(&capture->programs);
}

uint64_t capture_vary_timer(struct capture *capture, uint64_t now)
{
    return programs_vary_timer(&capture->programs, now);
}

const char *capture_name_kernel_function(struct capture *capture, uint64_t address)
{
    LIBBPF_OPTS(bpf_test_run_opts, request, .ctx_in = &address, .ctx_size_in = sizeof(address));
    const struct capture_bpf *bpf = capture->programs.bpf;
    char *name = bpf->bss->kernel_name;

    if (!capture->programs.is_modern ||
        bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.name_kernel_function), &request))
        return NULL;
    /* A module's name follows a space. Without a symbol the kernel prints the address, which is secret. */
    name[text_starts_with(name, "0x") ? 0 : strcspn(name, " ")] = '\0';
    return name;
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
    return capture->programs.bpf->bss->lost_samples;
}

uint64_t capture_shed(const struct capture *capture)
{
    return capture->programs.bpf->bss->shed_samples;
}

void capture_survey(struct capture *capture, uint64_t shortest, survey_handler *handle)
{
    struct sample *sample = alloc_zeroed(1, sizeof(*sample) + SAMPLE_STACK_LIMIT);
    uint8_t records[SURVEYED_PER_READ][SURVEYED_SIZE];
    int fd = bpf_iter_create(bpf_link__fd(capture->programs.survey));
    size_t held = 0;

    capture->programs.bpf->bss->shortest_surveyed_absence = shortest;
    /* The kernel gives up for the moment after a million tasks that yield nothing. */
    for (bool goes_on = true; goes_on;) {
        ssize_t size = read(fd, (uint8_t *)records + held, sizeof(records) - held);
        goes_on = size > 0 || (size < 0 && errno == EAGAIN);
        held += size > 0 ? (size_t)size : 0;
        capture_drain(capture);
        for (size_t i = 0; goes_on && i < held / SURVEYED_SIZE; i++)
            goes_on = handle(capture->handlers.context, memcpy(sample, records[i], SURVEYED_SIZE));
        memmove(records, (uint8_t *)records + held - held % SURVEYED_SIZE, held % SURVEYED_SIZE);
        held %= SURVEYED_SIZE;
    }
    if (fd >= 0)
        close(fd);
    free(sample);
}

void capture_peek(struct capture *capture, survey_handler *handle)
{
    capture->programs.bpf->bss->is_peeking = true;
    if (capture->programs.survey)
        capture_survey(capture, 0, handle);
    capture->programs.bpf->bss->is_peeking = false;
    capture->programs.bpf->bss->has_begun = true;
}

bool capture_is_still_absent(const struct capture *capture, const struct sample *sample)
{
    struct switch_state state;

    return bpf_map__lookup_elem(capture->programs.bpf->maps.switch_states, &sample->kernel_tid,
                                sizeof(sample->kernel_tid), &state, sizeof(state), 0) == 0 &&
           state.left_at == sample->header.time;
}

void capture_add_waiter(struct capture *capture, const struct sample *sample)
{
    capture->programs.bpf->bss->waiters[sample->tid % WAITER_SLOTS] =
        (struct waiter){sample->pid, sample->tid, sample->jvm_thread};
}

uint64_t capture_unsampled_absences(const struct capture *capture)
{
    return capture->programs.bpf->bss->unsampled_absences;
}
