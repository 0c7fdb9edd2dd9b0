#include "capture/watchpoints.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/vector.h"
#include "capture/kernel.h"

enum { REQUEST_PAGES = 4, SHARDS = 64, SETTER_STACK_SIZE = 128 << 10 };
/* A request that has waited this long was not taken at once, so the thread may have gone on. */
enum { PROMPT_MICROSECONDS = 100 };
/* A watchpoint that is left on a busy word slows its thread a hundredfold, and hotwalk may be stopped. So the
 * kernel turns the first slot off after so many hits. It is opened anew long before it can have had them, and
 * after any delay that may have let it. */
enum { HIT_LIMIT = 1024, MOVES_PER_OPENING = 64, LONGEST_DELAY_MS = 1 };

struct watched_thread {
    pid_t pid, tid;
    uint64_t requested_at;
    int fds[WATCH_SLOTS]; /* -1 until the slot is first used */
    uint64_t addresses[WATCH_SLOTS];
    unsigned moves; /* of the first slot, since it was opened */
};

/* Threads are spread over several locks, so that the CPUs seldom wait for each other. */
struct shard {
    pthread_mutex_t lock;
    struct map threads;
};

struct setter {
    struct watchpoints *watchpoints;
    size_t buffer;
    pthread_t thread;
};

struct watchpoints {
    int program_fd, stop_fd;
    int idle_event_fd; /* the first event of any task takes the kernel milliseconds, so one is kept open */
    atomic_long spare_descriptors;
    struct perf_buffer *requests;
    struct setter *setters;
    size_t setter_count;
    struct shard shards[SHARDS];
};

static _Thread_local bool is_real_time;

/* The first slot watches a word, and the others the JVM's counters of half that size. */
static struct perf_event_attr attributes_for(size_t slot, uint64_t address, bool is_enabled)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = PERF_TYPE_BREAKPOINT,
        .bp_type = HW_BREAKPOINT_W,
        .bp_addr = address,
        .bp_len = slot ? HW_BREAKPOINT_LEN_4 : HW_BREAKPOINT_LEN_8,
        .sample_period = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .disabled = !is_enabled,
    };
}

static int open_event(struct perf_event_attr attributes, pid_t tid)
{
    return (int)syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

/* Some hypervisors accept a watchpoint and never report it. */
bool watchpoints_are_available(void)
{
    static volatile uint64_t word;
    uint64_t hits = 0;
    int fd = kernel_runs_bpf_at_watchpoints() ? open_event(attributes_for(0, (uint64_t)&word, true), 0) : -1;

    if (fd < 0)
        return false;
    word = 1;
    bool has_hit = read(fd, &hits, sizeof(hits)) == sizeof(hits) && hits;
    close(fd);
    return has_hit;
}

static int open_slot(struct watchpoints *watchpoints, pid_t tid, size_t slot, uint64_t address)
{
    int fd = watchpoints->spare_descriptors > 0 ? open_event(attributes_for(slot, address, false), tid) : -1;

    if (fd >= 0 && (ioctl(fd, PERF_EVENT_IOC_SET_BPF, watchpoints->program_fd) ||
                    ioctl(fd, PERF_EVENT_IOC_REFRESH, slot ? 0 : HIT_LIMIT))) {
        close(fd);
        return -1;
    }
    watchpoints->spare_descriptors -= fd >= 0;
    return fd;
}

static void close_slot(struct watchpoints *watchpoints, struct watched_thread *thread, size_t slot)
{
    if (thread->fds[slot] >= 0) {
        close(thread->fds[slot]);
        watchpoints->spare_descriptors++;
    }
    thread->fds[slot] = -1;
    thread->addresses[slot] = 0;
}

/* With address 0, the slot is turned off. A failure leaves picks uncaught, which BPF notices. */
static void set_slot(struct watchpoints *watchpoints, struct watched_thread *thread, size_t slot,
                     uint64_t address)
{
    struct perf_event_attr attributes = attributes_for(slot, address, true);
    int *fd = &thread->fds[slot];

    if (address == thread->addresses[slot])
        return;
    if (*fd < 0)
        *fd = open_slot(watchpoints, thread->tid, slot, address);
    else
        ioctl(*fd, address ? PERF_EVENT_IOC_MODIFY_ATTRIBUTES : PERF_EVENT_IOC_DISABLE,
              address ? &attributes : NULL);
    thread->addresses[slot] = *fd < 0 ? 0 : address;
}

static void forget_thread(struct watchpoints *watchpoints, struct shard *shard, struct watched_thread *thread)
{
    for (size_t slot = 0; slot < WATCH_SLOTS; slot++)
        close_slot(watchpoints, thread, slot);
    free(map_remove(&shard->threads, (uint64_t)thread->tid));
}

static struct watched_thread *add_thread(struct shard *shard, const struct watch_request *request)
{
    struct watched_thread *thread = alloc_zeroed(1, sizeof(*thread));

    *thread = (struct watched_thread){.pid = (pid_t)request->pid, .tid = (pid_t)request->tid};
    memset(thread->fds, -1, sizeof(thread->fds));
    map_put(&shard->threads, request->tid, thread);
    return thread;
}

static bool has_passed_pick(const struct watch_request *request)
{
    uint64_t top = 0;

    process_vm_readv((pid_t)request->pid, &(struct iovec){&top, sizeof(top)}, 1,
                     &(struct iovec){(void *)request->tlab_top, sizeof(top)}, 1, 0);
    return top > request->addresses[0];
}

static void carry_out(struct watchpoints *watchpoints, const struct watch_request *request, bool is_prompt)
{
    struct shard *shard = &watchpoints->shards[request->tid % SHARDS];

    pthread_mutex_lock(&shard->lock);
    struct watched_thread *thread = map_get(&shard->threads, request->tid);
    if (thread && (request->kind == WATCH_END || thread->pid != (pid_t)request->pid)) {
        forget_thread(watchpoints, shard, thread);
        thread = NULL;
    }
    if (request->kind != WATCH_END && (!thread || request->time >= thread->requested_at)) {
        thread = thread ? thread : add_thread(shard, request);
        thread->requested_at = request->time;
        if (++thread->moves == MOVES_PER_OPENING ||
            clock_now() > request->time + LONGEST_DELAY_MS * MILLISECOND) {
            close_slot(watchpoints, thread, 0);
            thread->moves = 0;
        }
        for (size_t slot = 0; slot < WATCH_SLOTS; slot++)
            set_slot(watchpoints, thread, slot, request->addresses[slot]);
        is_prompt &= clock_now() < request->time + PROMPT_MICROSECONDS * MICROSECOND;
        /* Any hit would then be a later write to the object, from some other code. The thread's next
         * allocation lets BPF pick again. */
        if (request->kind == WATCH_PICK && !is_prompt && has_passed_pick(request))
            set_slot(watchpoints, thread, 0, request->tlab_top);
    }
    pthread_mutex_unlock(&shard->lock);
}

void watchpoints_set(struct watchpoints *watchpoints, const struct watch_request *request)
{
    carry_out(watchpoints, request, false);
}

static void take_request(void *watchpoints, int cpu, void *data, __u32 size)
{
    bool is_on_its_cpu = sched_getcpu() == cpu;
    struct watch_request request;
    cpu_set_t only;

    if (size < sizeof(request))
        return;
    carry_out(watchpoints, memcpy(&request, data, sizeof(request)), is_real_time && is_on_its_cpu);
    /* This is tried again, as the CPU may have been offline or outside hotwalk's cpuset. */
    static _Thread_local bool is_pinned;
    if (!is_pinned || !is_on_its_cpu) {
        CPU_ZERO(&only);
        CPU_SET((size_t)cpu, &only);
        is_pinned = sched_setaffinity(0, sizeof(only), &only) == 0;
    }
}

static void *run_setter(void *argument)
{
    const struct setter *setter = argument;
    struct perf_buffer *requests = setter->watchpoints->requests;
    struct pollfd polled[] = {{setter->watchpoints->stop_fd, POLLIN, 0},
                              {perf_buffer__buffer_fd(requests, setter->buffer), POLLIN, 0}};

    is_real_time = pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){1}) == 0;
    /* Capabilities belong to each thread. */
    kernel_drop_privileges(true);
    while (poll(polled, ARRAY_LENGTH(polled), -1) >= 0 ? polled[1].revents == POLLIN && !polled[0].revents
                                                       : errno == EINTR)
        perf_buffer__consume_buffer(requests, setter->buffer);
    return NULL;
}

static bool start_setters(struct watchpoints *watchpoints)
{
    size_t count = perf_buffer__buffer_cnt(watchpoints->requests);
    pthread_attr_t attributes;

    watchpoints->setters = alloc_zeroed(count, sizeof(struct setter));
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SETTER_STACK_SIZE);
    for (; watchpoints->setter_count < count; watchpoints->setter_count++) {
        struct setter *setter = &watchpoints->setters[watchpoints->setter_count];
        *setter = (struct setter){.watchpoints = watchpoints, .buffer = watchpoints->setter_count};
        if (pthread_create(&setter->thread, &attributes, run_setter, setter))
            break;
    }
    pthread_attr_destroy(&attributes);
    return watchpoints->setter_count == count;
}

struct watchpoints *watchpoints_open(const struct bpf_program *program, const struct bpf_map *requests)
{
    struct watchpoints *watchpoints = alloc_zeroed(1, sizeof(*watchpoints));

    watchpoints->program_fd = bpf_program__fd(program);
    watchpoints->stop_fd = eventfd(0, EFD_CLOEXEC);
    watchpoints->idle_event_fd = open_event(attributes_for(0, 0, false), 0);
    /* The other half is for libraries and outputs. */
    watchpoints->spare_descriptors = sysconf(_SC_OPEN_MAX) / 2;
    for (size_t i = 0; i < SHARDS; i++)
        pthread_mutex_init(&watchpoints->shards[i].lock, NULL);
    watchpoints->requests =
        perf_buffer__new(bpf_map__fd(requests), REQUEST_PAGES, take_request, NULL, watchpoints, NULL);
    if (watchpoints->stop_fd >= 0 && watchpoints->requests && start_setters(watchpoints))
        return watchpoints;
    int error = errno;
    watchpoints_close(watchpoints);
    errno = error;
    return NULL;
}

static void forget_where(struct watchpoints *watchpoints,
                         bool (*is_forgotten)(const struct watched_thread *thread, pid_t pid), pid_t pid)
{
    VECTOR(struct watched_thread *) threads = {0};

    for (struct shard *shard = watchpoints->shards; shard < watchpoints->shards + SHARDS; shard++) {
        pthread_mutex_lock(&shard->lock);
        threads.count = 0;
        map_for_each (struct watched_thread, thread, &shard->threads)
            if (is_forgotten(thread, pid))
                vector_push(&threads, thread);
        vector_for_each (thread, &threads)
            forget_thread(watchpoints, shard, *thread);
        pthread_mutex_unlock(&shard->lock);
    }
    vector_free(&threads);
}

/* With pid 0, of any process. */
static bool is_of_process(const struct watched_thread *thread, pid_t pid)
{
    return !pid || thread->pid == pid;
}

static bool has_ended(const struct watched_thread *thread, pid_t pid)
{
    (void)pid;
    return tgkill(thread->pid, thread->tid, 0) && errno == ESRCH;
}

void watchpoints_forget_process(struct watchpoints *watchpoints, pid_t pid)
{
    forget_where(watchpoints, is_of_process, pid);
}

void watchpoints_forget_ended_threads(struct watchpoints *watchpoints)
{
    forget_where(watchpoints, has_ended, 0);
}

void watchpoints_close(struct watchpoints *watchpoints)
{
    if (!watchpoints)
        return;
    eventfd_write(watchpoints->stop_fd, 1);
    for (size_t i = 0; i < watchpoints->setter_count; i++)
        pthread_join(watchpoints->setters[i].thread, NULL);
    forget_where(watchpoints, is_of_process, 0);
    for (size_t i = 0; i < SHARDS; i++)
        map_clear(&watchpoints->shards[i].threads, NULL);
    perf_buffer__free(watchpoints->requests);
    close(watchpoints->stop_fd);
    close(watchpoints->idle_event_fd);
    free(watchpoints->setters);
    free(watchpoints);
}
