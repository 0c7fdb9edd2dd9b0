#include "hotspot/allocation_sites.h"

#include "base/sorted.h"

enum { LONGEST_STRAIGHT_PATH = 48, MOST_NMETHODS = 8192 };

/* From this address on, the code belongs to one allocation, or with a slow call of 0 to none. */
struct range {
    uint64_t start, slow_call;
};

struct nmethod_sites {
    uint64_t code_start;
    VECTOR(struct range) ranges;
};

struct search {
    const struct vm *vm;
    const struct blob *nmethod;
    const uint8_t *code;
    uint64_t size;
    uint32_t *slow_call_at; /* offsets by offset; 0 where no allocation leads */
    VECTOR(uint32_t) queue;
};

static bool decode(const struct search *search, uint64_t offset, struct instruction *instruction)
{
    return offset < search->size &&
           search->vm->arch->decode(search->code + offset, search->size - offset,
                                    search->nmethod->code_start + offset, instruction);
}

static uint64_t target_of(const struct search *search, const struct instruction *instruction)
{
    return instruction->target - search->nmethod->code_start;
}

static bool moves_tlab_top(const struct search *search, const struct instruction *instruction)
{
    const struct layout *layout = &search->vm->layout;
    const struct effect *effect = instruction->effects;

    return instruction->effect_count == 1 && effect->kind == EFFECT_STORE &&
           effect->to == search->vm->arch->java_thread &&
           (uint64_t)effect->offset == layout->thread_tlab.offset + layout->tlab_top.offset;
}

static bool is_recorded_call(const struct search *search, uint64_t offset,
                             const struct instruction *instruction)
{
    return instruction->flow == FLOW_CALL &&
           scopes_at(&search->nmethod->scopes, (uint32_t)(offset + instruction->length)) != NO_SCOPE;
}

enum path_end { ENDS_OTHERWISE, ENDS_IN_ALLOCATION, ENDS_IN_RECORDED_CALL };

/* Follows code that does not branch, and moves `offset` past the instruction that ends it. */
static enum path_end follow_straight_path(const struct search *search, uint64_t *offset)
{
    struct instruction instruction;

    for (int i = 0; i < LONGEST_STRAIGHT_PATH && decode(search, *offset, &instruction); i++) {
        bool is_call = is_recorded_call(search, *offset, &instruction);
        *offset =
            instruction.flow == FLOW_JUMP ? target_of(search, &instruction) : *offset + instruction.length;
        if (moves_tlab_top(search, &instruction))
            return ENDS_IN_ALLOCATION;
        if (instruction.flow != FLOW_NEXT && instruction.flow != FLOW_JUMP)
            return is_call ? ENDS_IN_RECORDED_CALL : ENDS_OTHERWISE;
    }
    return ENDS_OTHERWISE;
}

static void reach(struct search *search, uint64_t offset, uint32_t slow_call)
{
    if (offset < search->size && !search->slow_call_at[offset]) {
        search->slow_call_at[offset] = slow_call;
        vector_push(&search->queue, (uint32_t)offset);
    }
}

static void try_branch(struct search *search, uint64_t fast, uint64_t slow)
{
    if (follow_straight_path(search, &fast) == ENDS_IN_ALLOCATION &&
        follow_straight_path(search, &slow) == ENDS_IN_RECORDED_CALL)
        reach(search, fast, (uint32_t)slow);
}

static void find_allocations(struct search *search)
{
    struct instruction instruction;

    for (uint64_t offset = 0; offset < search->size;) {
        bool is_decoded = decode(search, offset, &instruction);
        offset += is_decoded ? instruction.length : 1;
        if (is_decoded && instruction.flow == FLOW_BRANCH) {
            try_branch(search, offset, target_of(search, &instruction));
            try_branch(search, target_of(search, &instruction), offset);
        }
    }
}

/* An object is complete by the next safepoint or allocation. The search is breadth first, so code that
 * several allocations lead to goes to the nearest. */
static void follow_allocations(struct search *search)
{
    struct instruction instruction;

    for (size_t next = 0; next < search->queue.count; next++) {
        uint32_t offset = search->queue.items[next], slow_call = search->slow_call_at[offset];
        if (!decode(search, offset, &instruction) || moves_tlab_top(search, &instruction) ||
            is_recorded_call(search, offset, &instruction))
            continue;
        if (instruction.flow == FLOW_BRANCH || instruction.flow == FLOW_JUMP)
            reach(search, target_of(search, &instruction), slow_call);
        if (instruction.flow == FLOW_NEXT || instruction.flow == FLOW_BRANCH || instruction.flow == FLOW_CALL)
            reach(search, offset + instruction.length, slow_call);
    }
}

static void list_ranges(const struct search *search, struct nmethod_sites *sites)
{
    uint32_t last = 0, last_offset = 0;

    for (uint32_t offset = 0; offset < search->size; offset++) {
        uint32_t slow_call = search->slow_call_at[offset];
        /* The bytes inside an instruction are not marked. */
        if (slow_call ? slow_call != last : last && offset > last_offset + LONGEST_INSTRUCTION) {
            vector_push(&sites->ranges,
                        (struct range){sites->code_start + (slow_call ? offset : last_offset + 1),
                                       slow_call ? sites->code_start + slow_call : 0});
            last = slow_call;
        }
        last_offset = slow_call ? offset : last_offset;
    }
}

static struct nmethod_sites *read_sites(const struct vm *vm, struct blob *nmethod)
{
    struct nmethod_sites *sites = alloc_zeroed(1, sizeof(*sites));
    struct search search = {.vm = vm, .nmethod = nmethod, .code = blob_code(vm, nmethod)};

    search.size = search.code ? nmethod->code_end - nmethod->code_start : 0;
    search.slow_call_at = alloc_zeroed(search.size, sizeof(uint32_t));
    sites->code_start = nmethod->code_start;
    find_allocations(&search);
    follow_allocations(&search);
    list_ranges(&search, sites);
    free(search.slow_call_at);
    vector_free(&search.queue);
    return sites;
}

static void free_sites(void *sites)
{
    vector_free(&((struct nmethod_sites *)sites)->ranges);
    free(sites);
}

uint64_t allocation_sites_find(struct allocation_sites *sites, const struct vm *vm, struct blob *nmethod,
                               uint64_t pc)
{
    /* A compile id is never used again, so an entry may outlive its nmethod, until there are too many. */
    struct nmethod_sites *known = map_get(&sites->by_compile_id, nmethod->identity.compile_id);

    if (!known) {
        if (sites->by_compile_id.count == MOST_NMETHODS)
            allocation_sites_free(sites);
        known = read_sites(vm, nmethod);
        map_put(&sites->by_compile_id, nmethod->identity.compile_id, known);
    }
    const struct range *range = vector_floor(&known->ranges, pc);
    return range && known->code_start == nmethod->code_start ? range->slow_call : 0;
}

void allocation_sites_free(struct allocation_sites *sites)
{
    map_clear(&sites->by_compile_id, free_sites);
}
