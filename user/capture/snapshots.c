#include "capture/snapshots.h"

#include "arch/arch.h"

void snapshot_from_sample(struct snapshot *snapshot, const struct sample *sample,
                          const struct assembly *pieces, const struct target_config *config,
                          region_list *chunks)
{
    *snapshot = (struct snapshot){
        .time = sample->header.time,
        .stack = {sample->stack_start, sample->stack_size, sample->stack},
        .stack_top = sample->stack_top,
        .is_in_new_object = sample->flags & SAMPLE_IN_NEW_OBJECT,
        .breakpoint = sample->probes.breakpoint,
        .trampoline = sample->probes.trampoline,
        .displaced = (const struct displaced_address *)sample->probes.returns,
        .lacks_pieces = pieces->is_incomplete,
        .collections = sample->counters[COUNTER_COLLECTIONS],
        .sweeps = sample->counters[COUNTER_SWEEPS],
    };
    _Static_assert(sizeof(*snapshot->displaced) == sizeof(*sample->probes.returns), "they are alike");
    while (snapshot->trampoline && snapshot->displaced_count < DISPLACED_RETURNS &&
           snapshot->displaced[snapshot->displaced_count].sp)
        snapshot->displaced_count++;
    ARCH_HOST->load_registers((const uint64_t *)sample->registers, &snapshot->registers);
    if (config->window_size && sample->jvm_thread && config->window_size <= sizeof(sample->thread_window)) {
        snapshot->jvm_thread = sample->jvm_thread;
        snapshot->thread = (struct region){sample->jvm_thread + config->window_offset, config->window_size,
                                           sample->thread_window};
    }

    chunks->count = 0;
    vector_for_each (piece, &pieces->regions) {
        struct region region = {piece->start, piece->size, pieces->bytes.items + piece->offset};
        if (piece->kind == REGION_STACK)
            snapshot->stack = region;
        else if (piece->kind == REGION_VFRAME_ARRAY)
            snapshot->vframe_array = region;
        else
            vector_push(chunks, region);
    }
    snapshot->chunks = chunks->items;
    snapshot->chunk_count = chunks->count;
}
