/* Reads the class of an object that has hit a watchpoint: at the hit, and again at the thread's next event.
 * shared/new_objects.h says how. The global functions are so that the verifier checks each once. They can
 * take only numbers, and so look up the meter for themselves. */
#pragma once

#include "bpf/events/allocations/meters.bpf.h"

#include "bpf/shared/new_objects.h"

/* By snapshot */
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, RESIZED_WHEN_USED);
    __type(key, __u64);
    __type(value, __u64);
} final_classes SEC(".maps");

/* The registers and the top of the stack, at a hit */
struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u64[OBJECT_HINT_WORDS]);
} hit_words SEC(".maps");

static __always_inline __u32 read_collections(const struct target_config *target)
{
    return read_user_word(target->counter_addresses[COUNTER_COLLECTIONS]);
}

/* Tries one more distance from the hit to the object's start, and returns the least that has led to a
 * class. */
__noinline int try_object_start(__u32 pid, __u32 distance, __u32 nearest)
{
    if (distance >= nearest)
        return (int)nearest;
    const struct target_config *target = bpf_map_lookup_elem(&targets, &pid);
    struct meter *meter = current_meter();
    __u64 klass = target && meter ? class_of_object_between(CURRENT_PROCESS, &target->heap,
                                                            meter->hint.address - distance, meter->hint.end)
                                  : 0;
    if (klass)
        meter->klass = klass;
    return (int)(klass ? distance : nearest);
}

/* Leaves the meter's class as it is if no object is found. */
__noinline int find_hit_class(__u32 pid)
{
    const struct meter *meter = current_meter();
    __u32 nearest = NO_OBJECT_START;

    for (int i = 0; meter && i < OBJECT_HINT_WORDS; i++)
        nearest = try_object_start(pid, meter->hint.distances[i], nearest);
    return 0;
}

/* The last object that was hit is complete by the thread's next event. After a collection it may be gone. */
static __always_inline void settle_hit_class(const struct draft *draft, struct meter *meter)
{
    if (!meter->snapshot_id)
        return;
    if (!meter->klass || meter->collections == read_collections(draft->target))
        find_hit_class(draft->pid);
    bpf_map_update_elem(&final_classes, &meter->snapshot_id, &meter->klass, BPF_ANY);
    meter->snapshot_id = 0;
}

__noinline int distance_to_hit(__u64 word, __u64 address, __u64 lowest)
{
    return (int)(word >= lowest && word % 8 == 0 && address - word < NO_OBJECT_START ? address - word
                                                                                     : NO_OBJECT_START);
}

/* The object lies between `lowest` and `end`. */
static __always_inline void note_hit_object(struct draft *draft, struct meter *meter,
                                            const struct user_registers *registers, __u64 address,
                                            __u64 lowest, __u64 end)
{
    __u64 *words = bpf_map_lookup_elem(&hit_words, &(__u32){0});

    if (!words)
        return;
    bpf_probe_read_kernel(words, sizeof(*registers), registers);
    bpf_probe_read_user((void *)words + sizeof(*registers),
                        OBJECT_HINT_WORDS * sizeof(*words) - sizeof(*registers),
                        (void *)((struct user_registers *)words)->sp);
    meter->hint.address = address;
    meter->hint.end = end;
    for (int i = 0; i < OBJECT_HINT_WORDS; i++)
        meter->hint.distances[i] = distance_to_hit(words[i], address, lowest);
    meter->klass = 0;
    meter->collections = read_collections(draft->target);
    find_hit_class(draft->pid);
    draft->klass = meter->klass;
    draft->hint = &meter->hint;
    draft->flags |= SAMPLE_IN_NEW_OBJECT;
}
