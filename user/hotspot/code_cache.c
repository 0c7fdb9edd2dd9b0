#include "hotspot/code_cache.h"

#include "base/sorted.h"

enum { FREE_SEGMENT = 0xff, SEGMENT_MAP_WINDOW = 256, MAX_SEGMENT_HOPS = 1 << 14, EARLY_BLOBS = 256 };

static void add_heap(struct code_cache *cache, uint64_t address)
{
    const struct layout *layout = &cache->vm->layout;
    struct memory *memory = cache->vm->memory;
    struct code_heap heap = {
        .start = field_read(memory, address + layout->heap_memory.offset, layout->space_start),
        .end = field_read(memory, address + layout->heap_memory.offset, layout->space_end),
        .segment_map = field_read(memory, address + layout->heap_segment_map.offset, layout->space_start),
        .segment_shift = (unsigned)field_read(memory, address, layout->heap_segment_shift) % 32,
    };
    uint64_t low = field_read_static(memory, layout->code_low_bound),
             high = field_read_static(memory, layout->code_high_bound);

    /* The JVM also lists each library from jaotc as a heap, which lies outside the cache and has no blobs. */
    if (!heap.start || heap.start >= heap.end || (high && (heap.start < low || heap.start >= high)))
        return;
    if (!cache->heap_count || heap.start < cache->start)
        cache->start = heap.start;
    if (!cache->heap_count || heap.end > cache->end)
        cache->end = heap.end;
    cache->heaps[cache->heap_count++] = heap;
}

void code_cache_locate(struct code_cache *cache)
{
    const struct layout *layout = &cache->vm->layout;
    struct memory *memory = cache->vm->memory;
    uint64_t heaps = field_read_static(memory, layout->code_heaps);

    cache->heap_count = 0;
    if (layout->code_heap.size) {
        add_heap(cache, heaps);
        return;
    }
    uint64_t count = field_read(memory, heaps, layout->array_length);
    uint64_t items = field_read(memory, heaps, layout->array_items);
    for (uint64_t i = 0; i < count && i < MAX_CODE_HEAPS; i++)
        add_heap(cache, memory_read_word(memory, items + 8 * i));
}

/* Each byte of the segment map tells how far to step back towards the start of its block. */
static uint64_t find_block(const struct code_cache *cache, const struct code_heap *heap, uint64_t pc)
{
    uint64_t index = (pc - heap->start) >> heap->segment_shift, window_start = index + 1;
    uint8_t window[SEGMENT_MAP_WINDOW];

    for (int hops = 0; hops < MAX_SEGMENT_HOPS; hops++) {
        if (index < window_start) {
            window_start = index >= sizeof(window) ? index + 1 - sizeof(window) : 0;
            if (!memory_read(cache->vm->memory, heap->segment_map + window_start, window,
                             index + 1 - window_start))
                return 0;
        }
        uint8_t step = window[index - window_start];
        if (step == FREE_SEGMENT || step > index)
            return 0;
        if (!step)
            return heap->start + (index << heap->segment_shift);
        index -= step;
    }
    return 0;
}

static struct blob *read_block(const struct code_cache *cache, uint64_t block)
{
    return blob_read(cache->vm, block + cache->vm->layout.block_size, cache->nmethod_name);
}

static struct blob *find_overlapping(const struct code_cache *cache, uint64_t start, uint64_t end)
{
    const struct placed_blob *last = vector_floor(&cache->blobs, end - 1);
    return last && last->blob->end > start ? last->blob : NULL;
}

static void insert(struct code_cache *cache, struct blob *blob)
{
    vector_reserve(&cache->blobs, cache->blobs.count + 1);
    struct placed_blob *place =
        cache->blobs.items + sorted_rank(cache->blobs.items, cache->blobs.count, sizeof(*place), blob->start);

    memmove(place + 1, place, (size_t)(cache->blobs.items + cache->blobs.count++ - place) * sizeof(*place));
    *place = (struct placed_blob){blob->start, blob};
}

static void evict(struct code_cache *cache, struct blob *blob)
{
    struct placed_blob *place = blob->is_evicted ? NULL : vector_floor(&cache->blobs, blob->start);

    if (!place)
        return;
    memmove(place, place + 1, (size_t)(cache->blobs.items + --cache->blobs.count - place) * sizeof(*place));
    blob->is_evicted = true;
    vector_push(&cache->evicted, blob);
}

bool code_cache_recheck(struct code_cache *cache, struct blob *blob)
{
    if (blob_is_unchanged(cache->vm, blob)) {
        epochs_note_unchanged(cache->epochs, &blob->freshness);
        return true;
    }
    evict(cache, blob);
    return false;
}

static struct blob *load(struct code_cache *cache, uint64_t pc)
{
    const struct code_heap *heap = cache->heaps, *end = heap + cache->heap_count;

    while (heap < end && (pc < heap->start || pc >= heap->end))
        heap++;
    struct blob *blob = heap < end ? read_block(cache, find_block(cache, heap, pc)) : NULL;
    if (!blob)
        return NULL;

    for (struct blob *old; (old = find_overlapping(cache, blob->start, blob->end));)
        evict(cache, old);
    insert(cache, blob);
    if (blob->kind == BLOB_NMETHOD)
        cache->nmethod_name = blob->identity.name;
    epochs_note_new(cache->epochs, &blob->freshness);
    /* Only methods are freed often enough to need proof. */
    if (!blob_is_method(blob))
        blob->freshness.first_read_at = 0;
    epochs_use(cache->epochs, &blob->freshness, blob->lifetime);
    return blob;
}

struct blob *code_cache_find(struct code_cache *cache, uint64_t pc)
{
    struct blob *blob = find_overlapping(cache, pc, pc + 1);

    if (!blob || !code_cache_use(cache, blob))
        blob = load(cache, pc);
    return blob && blob_holds(blob, pc) ? blob : NULL;
}

void code_cache_free_evicted(struct code_cache *cache, void (*forget)(void *context, struct blob *),
                             void *context)
{
    vector_for_each (blob, &cache->evicted) {
        forget(context, *blob);
        blob_free(*blob);
    }
    cache->evicted.count = 0;
}

void code_cache_evict_all(struct code_cache *cache)
{
    for (struct blob *blob; (blob = find_overlapping(cache, 0, UINT64_MAX));)
        evict(cache, blob);
}

void code_cache_free(struct code_cache *cache)
{
    vector_free(&cache->blobs);
    vector_free(&cache->evicted);
}

struct blob *code_cache_search_early_blobs(const struct code_cache *cache, enum blob_kind kind)
{
    const struct vm *vm = cache->vm;

    for (const struct code_heap *heap = cache->heaps; heap < cache->heaps + cache->heap_count; heap++) {
        uint64_t block = heap->start, length = 1;
        for (int i = 0; i < EARLY_BLOBS && length; i++) {
            struct blob *blob = read_block(cache, block);
            if (blob && blob->kind == kind)
                return blob;
            /* The stubs come before any method. */
            length =
                blob && blob_is_method(blob) ? 0 : field_read(vm->memory, block, vm->layout.block_length);
            block += length << heap->segment_shift;
            if (blob)
                blob_free(blob);
        }
    }
    return NULL;
}
