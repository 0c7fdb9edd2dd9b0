#include "record/recording.h"

#include <errno.h>
#include <malloc.h>

#include "base/clock.h"
#include "capture/kernel.h"
#include "capture/task_scan.h"
#include "record/drain_wait.h"
#include "record/pause_watch.h"
#include "record/rotation.h"
#include "record/sleepers.h"

struct recording {
    struct profile *profile;
    struct programs *programs;
    struct sample_ring *ring; /* NULL until the start */
    struct event_set events;
    struct target_set *targets;
    struct map unvisited; /* by pid, the targets whose threads the events have yet to be shown */

    struct sampler sampler;
    struct sleepers sleepers;
    struct pause_watch pauses;
    struct drain_wait wait;
    struct rotation rotation;
    uint64_t tidied_at;
    uint64_t lost, shed; /* as far as they are in a profile */
};

static void take_sample(void *context, const struct sample *sample, const struct assembly *pieces)
{
    struct recording *recording = context;
    struct target *target = target_set_prepare(recording->targets, sample);

    if (target)
        sampler_take(
            &recording->sampler, target,
            &(struct captured_sample){.sample = sample, .pieces = pieces, .copied_at = sample->header.time});
    else
        recording->profile->facts.quality.lost++;
}

static void take_thread_event(void *context, const struct thread_event *record)
{
    struct recording *recording = context;
    struct target *target = target_set_find(recording->targets, (pid_t)record->pid);

    if (record->header.type == RECORD_CANDIDATE)
        target_set_note_candidate(recording->targets, (pid_t)record->pid);
    if (record->header.type == RECORD_EXIT && target)
        target_forget_thread(target, record->tid);
    event_set_take_thread_event(&recording->events, target, record);
}

static void take_pauses(void *recording, const struct pause_reading *reading)
{
    pause_watch_take_reading(&((struct recording *)recording)->pauses, reading);
}

static int attach(void *context, struct target *target)
{
    struct recording *recording = context;

    if (event_set_visits_threads(&recording->events))
        map_put(&recording->unvisited, (uint64_t)target_pid(target), target);
    return event_set_attach(&recording->events, target);
}

static void detach(void *context, struct target *target)
{
    struct recording *recording = context;
    uint64_t now = clock_now(), end = recording->events.context.accounting.ended_at;
    uint64_t time = now < end ? now : end;

    map_remove(&recording->unvisited, (uint64_t)target_pid(target));
    event_set_detach(&recording->events, target, time);
    pause_watch_forget(&recording->pauses, target, time);
}

struct recording *recording_new(struct profile *profile, const struct recording_options *options)
{
    struct recording *recording = alloc_zeroed(1, sizeof(*recording));

    /* For the draws that keep sampling out of step with the targets */
    srand48((long)clock_now());
    recording->profile = profile;
    recording->sampler = (struct sampler){.profile = profile,
                                          .events = &recording->events,
                                          .kallsyms = kallsyms_open(&profile->names),
                                          .observe = options->observe,
                                          .observer_context = options->observer_context};
    if (!(recording->programs = programs_open(options->btf_path)) ||
        event_set_open(&recording->events, &options->events, &options->selection, profile,
                       recording->programs)) {
        recording_free(recording);
        return NULL;
    }
    pause_watch_open(&recording->pauses, recording->programs, &recording->events.context.accounting);
    struct target_options for_targets = options->targets;
    for_targets.needs_private_symbols = recording->events.context.needs_private_symbols;
    recording->targets = target_set_new(profile, recording->programs, &recording->events.context.probes,
                                        &for_targets, &(struct target_handlers){attach, detach, recording});
    return recording;
}

void recording_free(struct recording *recording)
{
    if (recording->targets)
        target_set_free(recording->targets);
    event_set_close(&recording->events);
    pause_watch_close(&recording->pauses);
    ring_close(recording->ring);
    programs_close(recording->programs);
    map_clear(&recording->unvisited, NULL);
    kallsyms_close(recording->sampler.kallsyms);
    sampler_free(&recording->sampler);
    sleepers_free(&recording->sleepers);
    drain_wait_free(&recording->wait);
    free(recording);
}

struct target_set *recording_targets(const struct recording *recording)
{
    return recording->targets;
}

static bool lacks_thread_slots(const struct target_set *targets)
{
    for (size_t i = 0; i < target_set_count(targets); i++)
        if (target_jvm(target_set_at(targets, i)) && !target_config(target_set_at(targets, i))->thread_slot)
            return true;
    return false;
}

/* A thread's sample may stand for the whole recording, so BPF must know where its state is before it takes
 * any. A target finds that from the first thread that it is prepared for. */
static void find_thread_slots(struct recording *recording)
{
    struct task_scan scan;

    task_scan_open_all(&scan, recording->programs, recording->ring);
    for (struct sample *sample; lacks_thread_slots(recording->targets) && (sample = task_scan_next(&scan));)
        target_set_prepare(recording->targets, sample);
    task_scan_close(&scan);
}

static void visit_threads(struct recording *recording)
{
    struct map due = {0};
    struct task_scan scan;

    map_for_each (struct target, target, &recording->unvisited)
        if (target_has_started_jvm(target))
            map_put(&due, (uint64_t)target_pid(target), target);
    if (!due.count)
        return;
    task_scan_open_all(&scan, recording->programs, recording->ring);
    for (struct sample *sample; (sample = task_scan_next(&scan));)
        if (map_get(&due, sample->pid))
            event_set_visit_thread(&recording->events, target_set_prepare(recording->targets, sample),
                                   sample);
    task_scan_close(&scan);
    map_for_each (struct target, target, &due)
        map_remove(&recording->unvisited, (uint64_t)target_pid(target));
    map_clear(&due, NULL);
}

int recording_start(struct recording *recording)
{
    struct event_context *context = &recording->events.context;

    if (programs_start(recording->programs) || event_set_start(&recording->events, recording->targets) ||
        !(recording->ring =
              ring_open(recording->programs,
                        &(struct ring_handlers){take_sample, take_thread_event, take_pauses, recording})) ||
        target_set_start(recording->targets))
        return -EIO;
    pause_watch_update(&recording->pauses, recording->targets, clock_now());
    kernel_drop_privileges(context->adds_probes_later || target_set_adds_probes_later(recording->targets));

    find_thread_slots(recording);
    visit_threads(recording);
    recording->sleepers = (struct sleepers){.programs = recording->programs,
                                            .ring = recording->ring,
                                            .targets = recording->targets,
                                            .sampler = &recording->sampler};
    uint64_t long_absence = sleepers_start(&recording->sleepers);
    /* The kernel's types alone took megabytes. */
    malloc_trim(0);
    accounting_start(&context->accounting, clock_now(), long_absence);
    return 0;
}

static void keep_up(struct recording *recording)
{
    uint64_t now = clock_now();

    programs_follow_hotplug(recording->programs);
    target_set_update(recording->targets, now);
    visit_threads(recording);
    pause_watch_update(&recording->pauses, recording->targets, now);
    sleepers_update(&recording->sleepers, now);
    if (now >= recording->tidied_at + SECOND) {
        event_set_tidy(&recording->events, now);
        recording->tidied_at = now;
    }
}

enum recording_state recording_run(struct recording *recording, uint64_t deadline, int interrupt_fd)
{
    struct target_set *targets = recording->targets;

    while (clock_now() < deadline) {
        drain_wait_sleep(&recording->wait, recording->programs, recording->ring, targets, deadline,
                         interrupt_fd);
        ring_drain(recording->ring);

        for (size_t i = target_set_count(targets); i--;)
            if (drain_wait_saw_exit(&recording->wait, i))
                target_set_remove(targets, target_set_at(targets, i));
        if (!target_set_is_alive(targets))
            return RECORDING_TARGETS_GONE;
        if (drain_wait_was_interrupted(&recording->wait))
            return RECORDING_INTERRUPTED;
        keep_up(recording);
    }
    return RECORDING_RUNS;
}

size_t recording_count_jvms(const struct recording *recording)
{
    size_t count = 0;

    for (size_t i = 0; i < target_set_count(recording->targets); i++)
        count += target_jvm(target_set_at(recording->targets, i)) != NULL;
    return count;
}

bool recording_has_had_several_jvms(const struct recording *recording)
{
    return target_set_count_jvms_ever(recording->targets) > 1;
}

static const char *name_kernel_function(void *programs, uint64_t address)
{
    return programs_name_kernel_function(programs, address);
}

static void complete_profile(struct recording *recording, uint64_t time)
{
    struct quality *quality = &recording->profile->facts.quality;
    uint64_t lost = ring_count_lost(recording->ring), shed = ring_count_shed(recording->ring);

    pause_watch_flush(&recording->pauses, time);
    event_set_flush(&recording->events, time);
    kallsyms_name_frames(recording->sampler.kallsyms, name_kernel_function, recording->programs);
    quality->lost += lost - recording->lost;
    quality->shed += shed - recording->shed;
    recording->lost = lost;
    recording->shed = shed;
}

void recording_flush(struct recording *recording)
{
    uint64_t now = clock_now();

    ring_drain(recording->ring);
    complete_profile(recording, now);
}

void recording_rotate(struct recording *recording)
{
    rotation_empty_profile(&recording->rotation, &recording->sampler, recording->targets);
}

/* The programs stay attached until the recording is freed: detaching is slow, and the files come first. */
int recording_finish(struct recording *recording)
{
    uint64_t end = clock_now();

    accounting_stop(&recording->events.context.accounting, end);
    target_set_stop(recording->targets);
    ring_drain(recording->ring);
    for (struct target *target; (target = target_set_at(recording->targets, 0));) {
        target_find_jvm(target);
        target_set_remove(recording->targets, target);
    }
    complete_profile(recording, end);
    return target_set_require_jvm(recording->targets);
}

int recording_require_all_events(const struct recording *recording)
{
    return target_set_require_all_probes(recording->targets);
}
