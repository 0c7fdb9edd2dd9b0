#include "pipeline/survey.h"

#include "hotspot/monitors.h"

static void copy_chunks(struct subject *subject, uint64_t entry, struct assembly *pieces)
{
    const struct continuations *offsets = &subject->jvm->continuations;
    const struct heap *heap = &subject->jvm->heap;
    struct memory *memory = &subject->process.memory;
    uint64_t chunk =
        heap_read_field(heap, memory_read_word(memory, entry + ENTRY_CONTINUATION_OFFSET), offsets->tail);

    for (int i = 0; chunk && i < SAMPLE_CHUNK_LIMIT;
         i++, chunk = heap_read_field(heap, chunk, offsets->chunk_parent)) {
        uint64_t sp = memory_read_integer(memory, chunk + offsets->chunk_sp, 4);
        uint64_t bottom = memory_read_integer(memory, chunk + offsets->chunk_bottom, 4);
        uint64_t start = chunk + offsets->chunk_words + 8 * (sp - WORDS_UNDER_CHUNK_SP),
                 size = 8 * (bottom - sp + WORDS_UNDER_CHUNK_SP);
        if (sp > bottom || pieces->bytes.count + size > SAMPLE_STACK_LIMIT)
            return;
        if (sp != bottom)
            memory_read(memory, start, assembly_add_region(pieces, REGION_CHUNK, start, size), size);
    }
}

void survey_complete_sample(struct subject *subject, struct sample *sample, struct assembly *pieces)
{
    const struct target_config *config = &subject->config;
    struct memory *memory = &subject->process.memory;
    uint64_t entry = 0;

    assembly_clear(pieces);
    sample->probes = (struct probe_effects){0};
    memset(sample->counters, 0, sizeof(sample->counters));
    sample->jvm_thread = sample->flags & SAMPLE_WITHOUT_STACK || !config->thread_slot ||
                                 config->window_size > sizeof(sample->thread_window)
                             ? 0
                             : memory_read_word(memory, sample->thread_pointer + (__u64)config->thread_slot);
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
        copy_chunks(subject, entry, pieces);
}

static void read_owner_keys(struct subject *subject, struct sample *sample, uint64_t thread_object)
{
    const struct lock_path *path = &subject->config.locks;
    struct memory *memory = &subject->process.memory;
    uint64_t size =
        path->lock_stack
            ? memory_read_integer(memory, sample->jvm_thread + path->lock_stack_top, 4) - path->lock_stack
            : 0;

    sample->owner_keys.java_id = memory_read_word(memory, thread_object + path->java_id);
    if (size && size <= sizeof(sample->owner_keys.locked_objects))
        memory_read(memory, sample->jvm_thread + path->lock_stack, sample->owner_keys.locked_objects, size);
}

uint64_t survey_read_locks(struct subject *subject, struct sample *sample)
{
    const struct lock_path *path = &subject->config.locks;
    struct memory *memory = &subject->process.memory;
    const struct jvm *jvm = subject->jvm;

    sample->owner_keys = (struct owner_keys){0};
    if (!subject->options.follows_locks || !sample->jvm_thread)
        return 0;
    uint64_t thread = heap_read_root(&jvm->heap, sample->jvm_thread, jvm->vm.layout.thread_current);
    uint64_t monitor = memory_read_word(memory, sample->jvm_thread + path->pending_monitor);
    uint64_t object = monitor ? monitors_read_object(jvm, monitor)
                              : heap_read_field(&jvm->heap, thread, path->park_blocker);
    read_owner_keys(subject, sample, thread);
    if (!object)
        return 0;

    sample->wait = (struct lock_wait){monitor ? monitor : object, heap_class_of(&jvm->heap, object)};
    if (!monitor)
        return memory_read_word(memory,
                                heap_read_field(&jvm->heap, object, path->exclusive_owner) + path->java_id);
    uint64_t owner = monitors_read_owner(jvm, monitor);
    if (owner != ANONYMOUS_OWNER)
        return owner;
    owner = field_read(memory, monitor, jvm->vm.layout.monitor_stack_locker);
    return owner ? owner : object;
}
