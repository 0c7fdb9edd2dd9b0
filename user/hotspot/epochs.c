#include "hotspot/epochs.h"

#include "base/clock.h"
#include "hotspot/perf_data.h"

enum { UNLOADING_LINGERS_MS = 1500 };

/* Freeing code that was on a stack takes this many steps of the sweeper, or of the collector's code epoch. */
enum { SWEEPS_TO_FREE = 2 };

static const struct epoch *latest(const struct epochs *epochs)
{
    return &epochs->history[(epochs->count + EPOCH_HISTORY - 1) % EPOCH_HISTORY];
}

/* Whether the counters cover both ways in which code is freed: by a sweep, and with its class. */
static bool counts_freed_code(const struct epochs *epochs)
{
    const struct layout *layout = &epochs->vm->layout;

    return layout->code_sweeps && (layout->sweeps_by_collection || epochs->perf_addresses[PERF_UNLOADED] ||
                                   epochs->collections_address);
}

static void set_generations(const struct epochs *epochs, const struct epoch *last, struct epoch *epoch)
{
    uint32_t next = (uint32_t)epochs->count + 1;
    bool has_unloaded = epoch->unloaded_classes != last->unloaded_classes;
    /* Nothing counts the freeing of redefined methods, but it follows a collection. */
    bool follows_collections = !epochs->perf_addresses[PERF_UNLOADED] || epochs->can_redefine;

    if (!follows_collections || epochs->collections_address) {
        uint32_t kept = last->generation[LIFETIME_CLASS];
        bool moves = has_unloaded || (follows_collections && epoch->collections != last->collections);
        epoch->generation[LIFETIME_CLASS] = moves || !kept ? next : kept;
    }
    /* Code also dies with its class. */
    if (counts_freed_code(epochs)) {
        uint32_t kept = last->generation[LIFETIME_CODE];
        bool moves = epoch->sweeps != last->sweeps || has_unloaded ||
                     (!epochs->perf_addresses[PERF_UNLOADED] && epoch->collections != last->collections);
        epoch->generation[LIFETIME_CODE] = moves || !kept ? next : kept;
    }
}

static bool is_same_epoch(const struct epoch *a, const struct epoch *b)
{
    return a->collections == b->collections && a->sweeps == b->sweeps &&
           memcmp(a->generation, b->generation, sizeof(a->generation)) == 0 &&
           a->unloaded_classes == b->unloaded_classes && a->compilations == b->compilations;
}

static void read_counters(struct epochs *epochs)
{
    const struct vm *vm = epochs->vm;
    const struct epoch *last = latest(epochs);
    struct epoch epoch = {0};
    uint64_t unloaded[2] = {0};
    uint32_t sweeps = 0; /* the low half is enough */
    uint8_t can_redefine = 0;
    struct span wanted[] = {
        {epochs->collections_address, &epoch.collections, sizeof(epoch.collections), false},
        {epochs->perf_addresses[PERF_UNLOADED], &unloaded[0], sizeof(unloaded[0]), false},
        {epochs->perf_addresses[PERF_UNLOADED_SHARED], &unloaded[1], sizeof(unloaded[1]), false},
        {epochs->perf_addresses[PERF_COMPILATIONS], &epoch.compilations, sizeof(epoch.compilations), false},
        {vm->layout.code_sweeps, &sweeps, sizeof(sweeps), false},
        {vm->layout.can_redefine.offset, &can_redefine, sizeof(can_redefine), false},
    };
    size_t count = 0;

    for (size_t i = 0; i < ARRAY_LENGTH(wanted); i++)
        if (wanted[i].address)
            wanted[count++] = wanted[i];
    epochs->read_at = clock_now();
    /* A process that has exited frees nothing more. */
    if (!vm->memory->read(vm->memory, wanted, count))
        return;

    epochs->can_redefine = can_redefine;
    epoch.unloaded_classes = unloaded[0] + unloaded[1];
    epoch.sweeps = sweeps;
    set_generations(epochs, last, &epoch);
    if (epochs->count && is_same_epoch(&epoch, last))
        return;
    if (epochs->count && epoch.unloaded_classes != last->unloaded_classes)
        epochs_note_replaced(epochs);
    /* Only a JVM that was just starting has samples from before the first reading. */
    epoch.since = epochs->count ? clock_now() : 0;
    epochs->history[epochs->count++ % EPOCH_HISTORY] = epoch;
}

void epochs_locate(struct epochs *epochs, const struct vm *vm, const struct flags *flags)
{
    static const char *const names[PERF_COUNTER_COUNT] = {
        "java.cls.unloadedClasses", "java.cls.sharedUnloadedClasses", "sun.ci.totalCompiles"};
    uint64_t heap = field_read_static(vm->memory, vm->layout.collected_heap);

    epochs->vm = vm;
    /* These two collectors begin concurrent cycles without counting them. */
    if (heap && !flags->is_set[FLAG_SHENANDOAH] && !flags->is_set[FLAG_CMS])
        epochs->collections_address = heap + vm->layout.heap_collections.offset;
    perf_data_locate(vm, names, PERF_COUNTER_COUNT, epochs->perf_addresses);
    read_counters(epochs);
}

/* The last reading from before `time`; all zeros if that is too long ago. */
static struct epoch epoch_before(const struct epochs *epochs, uint64_t time)
{
    for (size_t back = 1; back <= epochs->count && back <= EPOCH_HISTORY; back++) {
        const struct epoch *epoch = &epochs->history[(epochs->count - back) % EPOCH_HISTORY];
        if (epoch->since <= time)
            return *epoch;
    }
    return (struct epoch){0};
}

void epochs_begin_sample(struct epochs *epochs, const struct snapshot *sample)
{
    if (epochs->read_at < sample->time)
        read_counters(epochs);
    epochs->sample = sample;
    epochs->then = epoch_before(epochs, sample->time);
    /* Counters only grow, so a reading that is too old, or zero, can only make the proof stricter. */
    if (sample->collections > epochs->then.collections)
        epochs->then.collections = sample->collections;
    if (sample->sweeps > epochs->then.sweeps)
        epochs->then.sweeps = sample->sweeps;
    epochs->now = *latest(epochs);
    memset(epochs->needs_proof, 0, sizeof(epochs->needs_proof));
}

static bool is_proved(const struct epochs *epochs, const struct epoch *now)
{
    const struct layout *layout = &epochs->vm->layout;
    const struct epoch *then = &epochs->then;
    bool no_recent_unloading = !epochs_is_unloading(epochs, epochs->read_at);
    bool no_collection = epochs->collections_address && then->collections == now->collections;
    bool no_cycle = layout->sweeps_by_collection && layout->code_sweeps && then->sweeps == now->sweeps;

    bool classes_stayed =
        no_collection || no_cycle ||
        (epochs->perf_addresses[PERF_UNLOADED] ? then->unloaded_classes == now->unloaded_classes
                                               : no_recent_unloading);
    bool nothing_compiled = now->compilations && then->compilations == now->compilations;
    bool code_stayed = now->sweeps - then->sweeps < SWEEPS_TO_FREE ||
                       (layout->sweeps_by_collection && no_collection) || nothing_compiled;
    return classes_stayed && (code_stayed || !epochs->needs_proof[LIFETIME_CODE]);
}

bool epochs_prove_sample(struct epochs *epochs)
{
    if (!epochs_needs_proof(epochs))
        return true;
    if (epochs->has_new_entries)
        read_counters(epochs);
    epochs->has_new_entries = false;
    if (is_proved(epochs, latest(epochs)))
        return true;
    epochs_note_replaced(epochs);
    return false;
}

bool epochs_is_unloading(const struct epochs *epochs, uint64_t now)
{
    return epochs->unloading_seen_at && now < epochs->unloading_seen_at + UNLOADING_LINGERS_MS * MILLISECOND;
}

void epochs_note_new(struct epochs *epochs, struct freshness *entry)
{
    uint64_t now = clock_now();

    *entry = (struct freshness){.first_read_at = now, .last_read_at = epochs->read_at};
    epochs->has_new_entries = true;
}

void epochs_note_unchanged(const struct epochs *epochs, struct freshness *entry)
{
    entry->last_read_at = epochs->read_at;
}

void epochs_note_replaced(struct epochs *epochs)
{
    epochs->unloading_seen_at = epochs->read_at;
}
