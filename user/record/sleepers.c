#include "record/sleepers.h"

#include "base/clock.h"
#include "capture/task_scan.h"
#include "targets/shared_readers.h"

#include "bpf/shared/chunks.h"
#include "bpf/shared/locks.h"

enum {
    /* Scans visit every task of the host. While a storm calls for them, they take this share of the time. */
    SCAN_SHARE = 100,
    SHORTEST_PERIOD_MS = 100,
    /* An absence is sure to be found after this many periods: one to grow old enough, one to be visited, and
       slack. */
    PERIODS_PER_LONG_ABSENCE = 3,
};

static void copy_chunks(struct memory *memory, const struct target_config *config, uint64_t entry,
                        struct assembly *pieces)
{
    uint64_t reference = first_chunk_reference(memory, &config->chunks, entry);
    struct chunk_frames frames;

    for (int i = 0; i < SAMPLE_CHUNK_LIMIT; i++) {
        uint64_t chunk = read_reference(memory, &config->heap, reference);
        if (!chunk || !read_chunk_frames(memory, &config->chunks, chunk, &frames) ||
            pieces->bytes.count + frames.size > SAMPLE_STACK_LIMIT)
            return;
        if (frames.size)
            memory_read(memory, frames.start,
                        assembly_add_region(pieces, REGION_CHUNK, frames.start, frames.size), frames.size);
        reference = chunk + config->chunks.chunk_parent;
    }
}

static void copy_thread(struct target *target, struct sample *sample, struct assembly *pieces)
{
    const struct target_config *config = target_config(target);
    struct memory *memory = target_memory(target);
    uint64_t entry = 0;

    assembly_clear(pieces);
    sample->probes = (struct probe_effects){0};
    memset(sample->counters, 0, sizeof(sample->counters));
    sample->jvm_thread =
        config->window_size > sizeof(sample->thread_window) ? 0 : target_find_jvm_thread(target, sample);
    if (sample->stack_size > SAMPLE_STACK_LIMIT ||
        !memory_read(memory, sample->stack_start, sample->stack, sample->stack_size))
        sample->stack_size = 0;
    if (sample->jvm_thread && !memory_read(memory, sample->jvm_thread + config->window_offset,
                                           sample->thread_window, config->window_size))
        sample->jvm_thread = 0;

    if (sample->jvm_thread && config->chunks.thread_entry)
        memcpy(&entry, sample->thread_window + (config->chunks.thread_entry - config->window_offset),
               sizeof(entry));
    if (entry - sample->stack_start < sample->stack_size)
        copy_chunks(memory, config, entry, pieces);
}

static void copy_locks(const struct capture_settings *settings, struct target *target, struct sample *sample,
                       struct captured_sample *captured)
{
    const struct target_config *config = target_config(target);
    struct memory *memory = target_memory(target);

    if (!settings->follows_locks || !sample->jvm_thread)
        return;
    read_lock_wait(memory, config, sample->jvm_thread, &sample->wait);
    if (!settings->follows_owners)
        return;
    read_owner_keys(memory, config, sample->jvm_thread, &sample->owner_keys);
    if ((captured->has_lock_owner = sample->wait.address))
        captured->lock_owner = read_lock_owner(memory, config, sample->jvm_thread);
}

static void take_sleeper(struct sleepers *sleepers, const struct task_scan *scan, struct sample *sample)
{
    struct target *target = target_set_prepare(sleepers->targets, sample);
    /* Its stack has been the same since before the scan began. */
    struct captured_sample captured = {
        .sample = sample, .pieces = &sleepers->pieces, .copied_at = sleepers->scanned_at};

    if (!target)
        return;
    copy_thread(target, sample, &sleepers->pieces);
    copy_locks(programs_settings(sleepers->programs), target, sample, &captured);
    if (task_scan_is_still_absent(scan))
        sampler_take(sleepers->sampler, target, &captured);
}

static void scan_once(struct sleepers *sleepers)
{
    struct task_scan scan;

    if (!programs_settings(sleepers->programs)->follows_switches)
        return;
    sleepers->targets_added = target_set_count_added(sleepers->targets);
    sleepers->unsampled_absences[1] = sleepers->unsampled_absences[0];
    sleepers->unsampled_absences[0] = task_scan_count_unsampled(sleepers->programs);
    sleepers->scanned_at = clock_now();
    task_scan_open_absent(&scan, sleepers->programs, sleepers->ring, sleepers->period);
    for (struct sample *sample; (sample = task_scan_next(&scan));)
        take_sleeper(sleepers, &scan, sample);
    task_scan_close(&scan);
}

/* The first scan walks every thread. A second, which finds nothing new, shows what the later ones will
 * cost. */
uint64_t sleepers_start(struct sleepers *sleepers)
{
    scan_once(sleepers);
    uint64_t cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID);
    scan_once(sleepers);
    sleepers->period =
        SHORTEST_PERIOD_MS * MILLISECOND + SCAN_SHARE * (clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_time);
    return PERIODS_PER_LONG_ABSENCE * sleepers->period;
}

void sleepers_update(struct sleepers *sleepers, uint64_t now)
{
    bool has_new_target = target_set_count_added(sleepers->targets) != sleepers->targets_added;
    /* The last scan may have passed over absences that were too young. */
    bool has_unsampled = task_scan_count_unsampled(sleepers->programs) != sleepers->unsampled_absences[1];

    if (has_new_target || (has_unsampled && now >= sleepers->scanned_at + sleepers->period))
        scan_once(sleepers);
}

void sleepers_free(struct sleepers *sleepers)
{
    assembly_free(&sleepers->pieces);
}
