#include "targets/config.h"

#include "hotspot/classes.h"
#include "hotspot/perf_data.h"

static struct heap_path heap_path_of(const struct jvm *jvm)
{
    const struct heap *heap = &jvm->heap;
    const struct layout *layout = &heap->vm->layout;
    bool is_plain = heap->class_pointer == CLASS_POINTER_PLAIN,
         is_in_header = heap->class_pointer == CLASS_POINTER_IN_HEADER;

    return (struct heap_path){
        .base = heap->reference_base,
        .shift = heap->reference_shift,
        .encoding = heap->has_compressed_references ? REFERENCE_COMPRESSED
                    : heap->has_coloured_references ? REFERENCE_COLOURED
                                                    : REFERENCE_PLAIN,
        .class_base = is_plain ? 0 : heap->class_base,
        .class_shift = is_plain ? 0 : heap->class_shift,
        .class_offset = is_in_header ? 0 : (uint32_t)layout->object_class.offset,
        .class_size = heap->class_pointer == CLASS_POINTER_COMPRESSED ? 4 : 8,
        .class_position = is_in_header ? (uint32_t)layout->compact_class_shift % 64 : 0,
        .has_handles = layout->oop_handle.size != 0,
        .object_alignment =
            (uint32_t)memory_read_integer(jvm->vm.memory, jvm->flags.address[FLAG_OBJECT_ALIGNMENT], 4),
        .class_layout = (uint32_t)layout->class_layout.offset,
        .array_length = heap->array_length_offset,
    };
}

static struct allocation_path allocation_path_of(const struct jvm *jvm)
{
    const struct layout *layout = &jvm->vm.layout;
    uint64_t tlab = layout->thread_tlab.offset;
    struct allocation_path path = {
        .retired_bytes = (uint32_t)layout->thread_allocated.offset,
        .tlab_start = (uint32_t)(tlab + layout->tlab_start.offset),
        .tlab_top = (uint32_t)(tlab + layout->tlab_top.offset),
        .tlab_end = (uint32_t)(tlab + layout->tlab_end.offset),
        .thread_state = (uint32_t)layout->thread_state.offset,
    };

    if (jvm->flags.is_set[FLAG_FAST_TLAB_REFILL] && layout->tlab_fast_refill_waste.size &&
        layout->tlab_slow_allocations.size) {
        path.refill_statistic = (uint32_t)(tlab + layout->tlab_fast_refill_waste.offset);
        path.outside_statistic = (uint32_t)(tlab + layout->tlab_slow_allocations.offset);
    }
    return path;
}

static struct chunk_path chunk_path_of(const struct continuations *continuations)
{
    return (struct chunk_path){
        .thread_entry = continuations->thread_entry,
        .entry_continuation = ENTRY_CONTINUATION_OFFSET,
        .continuation_tail = continuations->tail,
        .chunk_parent = continuations->chunk_parent,
        .chunk_sp = continuations->chunk_sp,
        .chunk_bottom = continuations->chunk_bottom,
        .chunk_words = continuations->chunk_words,
    };
}

static struct pause_path pause_path_of(const struct vm *vm)
{
    enum { CAUSE = PAUSE_COUNTERS, LAST_CAUSE, NAME_COUNT };
    static const char *const names[NAME_COUNT] = {"sun.rt.safepoints",       "sun.rt.safepointSyncTime",
                                                  "sun.rt.safepointTime",    "sun.gc.collector.0.time",
                                                  "sun.gc.collector.1.time", "sun.gc.collector.2.time",
                                                  "sun.gc.collector.3.time", "sun.gc.cause",
                                                  "sun.gc.lastCause"};
    uint64_t addresses[NAME_COUNT] = {0};

    perf_data_locate(vm, names, NAME_COUNT, addresses);
    struct pause_path path = {.operation = vm->layout.safepoint_operation,
                              .cause = addresses[CAUSE],
                              .last_cause = addresses[LAST_CAUSE]};
    memcpy(path.counters, addresses, sizeof(path.counters));
    return path;
}

void target_config_describe(struct target_config *config, const struct jvm *jvm)
{
    const struct layout *layout = &jvm->vm.layout;

    config->window_offset = jvm->window_offset;
    config->window_size = jvm->window_size;
    config->vframe_array_field = (uint32_t)layout->thread_vframe_array.offset;
    config->vframe_array_size = (uint32_t)(layout->deoptimized_caller.offset + layout->frame_size);
    config->vframe_array_size =
        config->vframe_array_size < PIECE_SIZE ? config->vframe_array_size : PIECE_SIZE;
    config->counter_addresses[COUNTER_COLLECTIONS] = jvm->epochs.collections_address;
    config->counter_addresses[COUNTER_SWEEPS] = layout->code_sweeps;
    config->safepoint_state = layout->safepoint_state;
    config->pauses = pause_path_of(&jvm->vm);
    config->heap = heap_path_of(jvm);
    config->chunks = chunk_path_of(&jvm->continuations);
    config->allocation = allocation_path_of(jvm);
}

void target_config_describe_locks(struct lock_path *path, const struct jvm *jvm)
{
    const struct layout *layout = &jvm->vm.layout;
    uint64_t thread_class = field_read_static(jvm->vm.memory, layout->thread_class);

    *path = (struct lock_path){
        .pending_monitor = (uint32_t)layout->thread_pending_monitor.offset,
        .monitor_object = (uint32_t)layout->monitor_object.offset,
        .monitor_owner = (uint32_t)layout->monitor_owner.offset,
        .stack_locker = (uint32_t)layout->monitor_stack_locker.offset,
        .thread_object = (uint32_t)layout->thread_current.offset,
        .park_blocker = classes_find_field(&jvm->vm, thread_class, "parkBlocker"),
        .java_id = classes_find_field(&jvm->vm, thread_class, "tid"),
        /* It is the one field of AbstractOwnableSynchronizer, so it follows the header as an array's length
           does. */
        .exclusive_owner = jvm->heap.array_length_offset,
    };
    if (!jvm->heap.has_compressed_references)
        path->exclusive_owner += path->exclusive_owner % 8;
    if (layout->thread_lock_stack.size) {
        path->lock_stack = (uint32_t)(layout->thread_lock_stack.offset + layout->lock_stack_base.offset);
        path->lock_stack_top = (uint32_t)(layout->thread_lock_stack.offset + layout->lock_stack_top.offset);
    }
}
