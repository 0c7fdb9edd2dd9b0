#include "pipeline/survey.h"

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

    assembly_select(pieces, 0);
    memset(sample->counters, 0, sizeof(sample->counters));
    sample->jvm_thread =
        sample->flags || !config->thread_slot || config->window_size > sizeof(sample->thread_window)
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
