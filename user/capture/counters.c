#include "capture/counters.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"

struct attached_event {
    struct bpf_link *link; /* NULL for a CPU that has not been online */
    int fd;                /* of the perf event, which the link owns */
    struct timer_period period;
};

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

/* A CPU that was offline has no events, whether it had them before or not. */
int counter_attach(struct counter *counter)
{
    bool is_first = !counter->events;
    int error = 0;

    if (is_first)
        counter->events = alloc_zeroed(counter->cpu_count, sizeof(*counter->events));
    if (counter->source.kind == SOURCE_TRACEPOINT)
        return is_first ? attach_on_cpu(counter->program, &counter->source, sched_getcpu(), counter->events)
                        : 0;
    for (size_t cpu = 0; !error && cpu < counter->cpu_count; cpu++)
        error = attach_on_cpu(counter->program, &counter->source, (int)cpu, &counter->events[cpu]);
    return error;
}

void counter_draw_periods(const struct counter *counter, const struct timer_schedule *schedule)
{
    for (struct attached_event *event = counter->events; event < counter->events + counter->cpu_count;
         event++) {
        if (!event->link)
            continue;
        timer_schedule_draw(schedule, &event->period);
        ioctl(event->fd, PERF_EVENT_IOC_PERIOD, &event->period.length);
    }
}

void counter_detach(struct counter *counter)
{
    for (size_t cpu = 0; counter->events && cpu < counter->cpu_count; cpu++)
        bpf_link__destroy(counter->events[cpu].link);
    free(counter->events);
}
