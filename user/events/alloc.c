/* `alloc`: bytes allocated in the Java heap, at the Java stack with the object's class as its leaf.
 * bpf/events/allocations.bpf.h explains how they are drawn. Userspace sets the watchpoints, finds the classes
 * that BPF could not, and takes the probes out during a storm. */
#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "capture/skeleton.h"
#include "capture/watchpoints.h"
#include "events/hooked.h"
#include "targets/shared_readers.h"

#include "bpf/shared/new_objects.h"

enum {
    MAX_METERS = 1 << 14,
    WATCHPOINT_SWEEP_SECONDS = 10,
    /* By then the thread has been let go, and has written the object's header. */
    INITIALISATION_MICROSECONDS = 100,
};

struct state {
    const struct bpf_program *on_allocation;
    const struct bpf_program *on_watchpoint; /* NULL on a machine that has none, like the next */
    struct watchpoints *watchpoints;
    uint64_t swept_at;
};

static int open_event(struct active_event *event)
{
    struct capture_bpf *bpf = programs_skeleton(event->context->programs);
    struct state *state = event->state;

    bpf->rodata->allocation_hook = hooked_open(event, USUAL_SAMPLES_PER_STRIDE);
    bpf->rodata->allocation_interval = (uint32_t)event->spec->interval;
    bpf_map__set_max_entries(bpf->maps.meters, MAX_METERS);
    hooked_add_jvm_probe(event, "on_java_thread_exit", JVM_FUNCTION(HOOK_THREAD_EXIT));
    hooked_add_jvm_probe(event, "on_java_thread_start", JVM_FUNCTION(HOOK_THREAD_START));
    hooked_add_jvm_probe(event, "on_allocation", JVM_FUNCTION(HOOK_OUTSIDE_TLAB));
    state->on_allocation = hooked_add_jvm_probe(event, "on_allocation", JVM_FUNCTION(HOOK_NEW_TLAB));
    event->context->adds_probes_later = event->context->needs_private_symbols = true;

    if (!watchpoints_are_available())
        return 0;
    bpf->rodata->has_watchpoints = event->visits_threads = true;
    state->on_watchpoint = programs_enable(event->context->programs, "on_watchpoint");
    /* Each sample in the ring may have an entry, and none is smaller than a piece. */
    bpf_map__set_max_entries(bpf->maps.final_classes,
                             2 * (bpf_map__max_entries(bpf->maps.ring) / PIECE_SIZE));
    return 0;
}

static int start(struct active_event *event)
{
    struct state *state = event->state;

    if (!state->on_watchpoint)
        return 0;
    state->watchpoints = watchpoints_open(state->on_watchpoint,
                                          programs_skeleton(event->context->programs)->maps.watch_requests);
    if (state->watchpoints)
        return 0;
    int error = errno;
    return log_failure(error,
                       "cannot start the threads that set watchpoints for -e alloc: %s; raise the limits "
                       "on threads and locked memory",
                       strerror(error));
}

static void free_watchpoints(const struct state *state, const struct target *target)
{
    if (state->watchpoints)
        watchpoints_forget_process(state->watchpoints, target_pid(target));
}

/* The process may have run another JVM before. */
static int attach(struct active_event *event, struct target *target)
{
    free_watchpoints(event->state, target);
    return 0;
}

/* A thread that was there before the probes has a TLAB that BPF has not heard of, and may never take another.
 * This makes its next allocation known. */
static void visit_thread(struct active_event *event, struct target *target, const struct sample *sample)
{
    const struct allocation_path *path = &target_config(target)->allocation;
    uint64_t thread = target_find_jvm_thread(target, sample);

    if (!thread ||
        (!path->refill_statistic && !memory_read_word(target_memory(target), thread + path->tlab_start)))
        return;
    /* With no time, it gives way to any request of BPF's. */
    struct watch_request request = {
        .pid = sample->pid,
        .tid = sample->tid,
        .kind = WATCH_FIELD,
        .addresses = {thread + path->tlab_top, path->refill_statistic ? thread + path->refill_statistic : 0,
                      path->outside_statistic ? thread + path->outside_statistic : 0},
    };
    watchpoints_set(((struct state *)event->state)->watchpoints, &request);
}

static uint64_t read_hit_class(struct target *target, const struct object_hint *hint)
{
    uint32_t nearest = NO_OBJECT_START;
    uint64_t klass = 0;

    for (size_t i = 0; i < OBJECT_HINT_WORDS; i++) {
        uint64_t found = hint->distances[i] < nearest
                             ? class_of_object_between(target_memory(target), &target_config(target)->heap,
                                                       hint->address - hint->distances[i], hint->end)
                             : 0;
        if (found) {
            klass = found;
            nearest = hint->distances[i];
        }
    }
    return klass;
}

/* The class of the object that a watchpoint has caught; 0 if it cannot be found. */
static uint64_t find_hit_class(const struct active_event *event, struct target *target,
                               const struct sample *sample)
{
    uint64_t klass;

    if (bpf_map__lookup_elem(programs_skeleton(event->context->programs)->maps.final_classes,
                             &sample->snapshot_id, sizeof(sample->snapshot_id), &klass, sizeof(klass),
                             0) == 0)
        return klass;
    if (clock_now() < sample->header.time + INITIALISATION_MICROSECONDS * MICROSECOND)
        usleep(INITIALISATION_MICROSECONDS);
    klass = read_hit_class(target, &sample->hint);
    /* After a collection another object may be in its place, and what BPF saw at the hit is the safer. */
    bool is_in_place = memory_read_integer(target_memory(target),
                                           target_config(target)->counter_addresses[COUNTER_COLLECTIONS],
                                           sizeof(uint32_t)) == sample->counters[COUNTER_COLLECTIONS];
    return klass && (is_in_place || !sample->klass) ? klass : sample->klass;
}

static struct observation observe(const struct active_event *event, struct walked_sample *walked)
{
    const struct sample *sample = walked->sample;
    uint64_t klass =
        sample->flags & SAMPLE_IN_NEW_OBJECT ? find_hit_class(event, walked->target, sample) : sample->klass;
    frame_id class = walked_sample_class_frame(walked, walked_sample_find_class(walked, klass));
    frame_list *frames = walked_sample_end_in_class(walked, walked->frames, class);
    bool has_watchpoints = ((struct state *)event->state)->watchpoints;
    /* Without watchpoints every allocation is marked, so that the profile stays in one piece. */
    bool is_approximate = !has_watchpoints || sample->flags & SAMPLE_APPROXIMATE;

    if (is_approximate)
        vector_push(frames,
                    names_plain_frame(&walked->profile->names, FRAME_MARKER,
                                      has_watchpoints ? "[approximate]" : "[approximate: no watchpoints]"));
    struct observation observation = walked_sample_observe_frames(walked, frames);
    observation.is_approximate = is_approximate;
    return observation;
}

static void take_sample(struct active_event *event, struct walked_sample *walked, bool is_wanted)
{
    if (is_wanted)
        hooked_add(event, walked->sample,
                   hooked_has_class(walked) ? observe(event, walked) : walked_sample_observe(walked));
}

/* A JVM that hits the probes too often goes without them for ten times as long as the storm has lasted. */
static void take_thread_event(struct active_event *event, struct target *target,
                              const struct thread_event *record)
{
    /* The kernel takes a while to get a probe out. */
    enum { REMOVAL_MS = 20, PAUSE_PER_STORM = 10 };

    if (record->header.type != RECORD_STORM || !target)
        return;
    double pause =
        PAUSE_PER_STORM * (double)(record->header.time - record->left_at + REMOVAL_MS * MILLISECOND);
    /* A pause of a fixed length could keep step with the program. */
    target_set_pause_probes(event->context->targets, target, ((struct state *)event->state)->on_allocation,
                            clock_now() + (uint64_t)(pause * (0.5 + drand48())));
}

static void tidy(struct active_event *event, uint64_t now)
{
    struct state *state = event->state;

    if (state->watchpoints && now >= state->swept_at + WATCHPOINT_SWEEP_SECONDS * SECOND) {
        watchpoints_forget_ended_threads(state->watchpoints);
        state->swept_at = now;
    }
}

/* At the end of a recording the files come first, and the watchpoints stay until it is closed. */
static void detach(struct active_event *event, struct target *target, uint64_t time)
{
    if (time < event->context->accounting.ended_at)
        free_watchpoints(event->state, target);
}

static void close_event(struct active_event *event)
{
    watchpoints_close(((struct state *)event->state)->watchpoints);
}

const struct event_type alloc_event = {
    .traits.name = "alloc",
    .traits.title = "Allocation",
    .traits.description = "bytes allocated in the Java heap, by class",
    .traits.when_empty = "less than one interval of bytes was allocated; try a smaller -i",
    .traits.unit = UNIT_BYTES,
    .traits.interval = 512 << 10,
    .traits.sample_type = "alloc_space",
    .traits.pyroscope_name = "memory",
    .traits.jfr_types = {{.name = "jdk.ObjectAllocationSample",
                          .label = "Allocation sample",
                          .fields = {JFR_FIELDS_OF_INSTANT,
                                     {"objectClass", JFR_VALUE_CLASS},
                                     {"weight", JFR_VALUE_WEIGHT_AS_BYTES}}}},
    .state_size = sizeof(struct state),
    .open = open_event,
    .start = start,
    .attach = attach,
    .visit_thread = visit_thread,
    .wants = hooked_wants,
    .take_sample = take_sample,
    .take_thread_event = take_thread_event,
    .tidy = tidy,
    .detach = detach,
    .close = close_event,
};
