#include "hotspot/leaf.h"

enum { MAX_INSTRUCTIONS_TO_BACK_EDGE = 512 };

static bool decode_at(const struct vm *vm, const struct blob *nmethod, uint64_t offset,
                      struct instruction *instruction)
{
    uint64_t size = nmethod->code_end - nmethod->code_start;
    return offset < size &&
           vm->arch->decode(nmethod->code + offset, size - offset, nmethod->code_start + offset, instruction);
}

/* A poll belongs to the loop that the next branch back over it closes. */
static void add_loop_around(const struct vm *vm, struct blob *nmethod, const struct scope_record *poll)
{
    struct instruction instruction;
    uint32_t offset = poll->offset;

    for (int i = 0; i < MAX_INSTRUCTIONS_TO_BACK_EDGE && decode_at(vm, nmethod, offset, &instruction); i++) {
        uint64_t target = instruction.target - nmethod->code_start;
        offset += instruction.length;
        if ((instruction.flow == FLOW_BRANCH || instruction.flow == FLOW_JUMP) && target <= poll->offset) {
            vector_push(&nmethod->loops, (struct loop){(uint32_t)target, offset, poll->scope});
            return;
        }
        if (instruction.flow == FLOW_RETURN || instruction.flow == FLOW_STOP)
            return;
    }
}

static void find_loops(const struct vm *vm, struct blob *nmethod)
{
    const struct scopes *scopes = &nmethod->scopes;
    struct instruction instruction;

    if (nmethod->are_loops_known || !blob_code(vm, nmethod))
        return;
    nmethod->are_loops_known = true;
    for (const struct scope_record *record = scopes->records; record < scopes->records + scopes->record_count;
         record++)
        if (decode_at(vm, nmethod, record->offset, &instruction) && instruction.is_poll)
            add_loop_around(vm, nmethod, record);
}

static uint32_t innermost_loop_scope(const struct blob *nmethod, uint32_t offset)
{
    const struct loop *best = NULL;

    vector_for_each (loop, &nmethod->loops)
        if (offset >= loop->start && offset < loop->end &&
            (!best || loop->end - loop->start < best->end - best->start))
            best = loop;
    return best ? best->scope : NO_SCOPE;
}

static unsigned depth_of(const struct scope *scopes, uint32_t scope)
{
    unsigned depth = 0;

    for (; scope != NO_SCOPE; scope = scopes[scope].caller)
        depth++;
    return depth;
}

/* The innermost inlined call that two scopes are both inside. */
static struct leaf common_scope(const struct scope *scopes, uint32_t a, uint32_t b)
{
    unsigned depth_a = depth_of(scopes, a), depth_b = depth_of(scopes, b);

    for (; depth_a > depth_b; depth_a--)
        a = scopes[a].caller;
    for (; depth_b > depth_a; depth_b--)
        b = scopes[b].caller;

    struct leaf leaf = {a, b, true};
    for (; a != NO_SCOPE; a = scopes[a].caller, b = scopes[b].caller) {
        if (scopes[a].method != scopes[b].method)
            leaf = (struct leaf){scopes[a].caller, scopes[b].caller, true};
        else if (scopes[a].bci != scopes[b].bci)
            leaf = (struct leaf){a, b, true};
    }
    return leaf;
}

struct leaf leaf_choose(const struct vm *vm, struct blob *nmethod, uint64_t pc)
{
    const struct scopes *scopes = &nmethod->scopes;
    uint32_t offset = (uint32_t)(pc - nmethod->code_start), next = scopes_search(scopes, offset);
    uint32_t after = next < scopes->record_count ? scopes->records[next].scope : NO_SCOPE;
    uint32_t before = next ? scopes->records[next - 1].scope : NO_SCOPE;

    /* A record between safepoints describes the instructions that lead up to it. */
    if (nmethod->is_precise)
        return (struct leaf){after, after, false};

    struct leaf agreed = common_scope(scopes->scopes, before, after);
    find_loops(vm, nmethod);
    uint32_t loop = innermost_loop_scope(nmethod, offset);
    if (depth_of(scopes->scopes, loop) > depth_of(scopes->scopes, agreed.scope))
        return (struct leaf){loop, loop, true};
    return agreed;
}
