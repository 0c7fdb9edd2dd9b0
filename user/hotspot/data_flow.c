#include "hotspot/data_flow.h"

/* Sets of values are bit masks. The low bits stand for the result of each step, and the rest for the values
 * that the registers start with. */
enum { STEP_COUNT = 2 * DATA_FLOW_REACH, STARTING_VALUES = 64 - STEP_COUNT };
enum { USUAL_LENGTH = 4, MAX_BYTES_BACK = 1024 };

/* Instructions cannot be decoded backwards, so this goes back to a node. It stops where the code before does
 * not run into the offset. */
static uint32_t find_start(const struct flow_graph *graph, uint32_t offset)
{
    for (uint32_t index = flow_graph_search(graph, offset); index; index--) {
        const struct flow_node *node = &graph->nodes[index - 1];
        if (!node->falls_through)
            return node->offset + node->length;
        if (offset - node->offset >= USUAL_LENGTH * DATA_FLOW_REACH)
            return node->offset;
    }
    return 0;
}

static bool describe(const struct vm *vm, const struct blob *nmethod, uint32_t offset, struct data_step *step)
{
    uint64_t size = nmethod->code_end - nmethod->code_start;

    step->offset = offset;
    return offset < size && vm->arch->describe(nmethod->code + offset, size - offset,
                                               nmethod->code_start + offset, &step->operation);
}

static void read_steps(const struct vm *vm, const struct blob *nmethod, uint32_t offset,
                       struct data_flow *flow)
{
    uint32_t at = find_start(nmethod->flow_graph, offset);

    flow->count = 0;
    /* In a long run without nodes it starts at the pc itself. */
    for (at = offset - at > MAX_BYTES_BACK ? offset : at;
         at < offset && describe(vm, nmethod, at, &flow->steps[flow->count]);) {
        at += flow->steps[flow->count++].operation.length;
        if (flow->count == STEP_COUNT || (at >= offset && flow->count > DATA_FLOW_REACH)) {
            memmove(flow->steps, flow->steps + flow->count - DATA_FLOW_REACH,
                    DATA_FLOW_REACH * sizeof(*flow->steps));
            flow->count = DATA_FLOW_REACH;
        }
    }
    flow->next = flow->count = at == offset ? flow->count : 0;
    for (at = offset; flow->count < flow->next + DATA_FLOW_REACH &&
                      describe(vm, nmethod, at, &flow->steps[flow->count]);) {
        const struct operation *operation = &flow->steps[flow->count++].operation;
        at += operation->length;
        if (operation->kind == OPERATION_JUMP)
            break;
    }
}

static bool passes_value_on(const struct operation *operation)
{
    return operation->kind == OPERATION_COPY || operation->kind == OPERATION_COMPRESSION;
}

/* The flags stand for what was compared, so that a branch has the operands of its comparison. */
static void follow_values(struct data_flow *flow)
{
    uint64_t held[REGISTER_COUNT], ancestors[REGISTER_COUNT] = {0};

    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        held[number] = UINT64_C(1) << (STEP_COUNT + number % STARTING_VALUES);
    for (unsigned i = 0; i < flow->count; i++) {
        struct data_step *step = &flow->steps[i];
        uint64_t own = UINT64_C(1) << i;
        step->operands = step->ancestors = 0;
        for_each_register (number, step->operation.reads) {
            step->operands |= held[number];
            step->ancestors |= ancestors[number];
        }
        bool is_transparent = passes_value_on(&step->operation) || step->operation.kind == OPERATION_COMPARE;
        for_each_register (number, step->operation.writes) {
            held[number] = own | (is_transparent ? step->operands : 0);
            ancestors[number] = own | step->ancestors;
        }
    }
}

/* The register allocator's moves and the padding belong to no method. The JVM attributes them to the
 * instruction that follows. */
static bool is_filler(const struct operation *operation)
{
    return operation->kind == OPERATION_NOP || operation->kind == OPERATION_COPY ||
           operation->access == ACCESS_STACK || operation->kind == OPERATION_CONSTANT;
}

void data_flow_read(const struct vm *vm, const struct blob *nmethod, uint32_t offset, struct data_flow *flow)
{
    read_steps(vm, nmethod, offset, flow);
    follow_values(flow);
    /* An interrupt waits for the instruction in progress, which is therefore the one before the pc. */
    flow->sampled = flow->next - (flow->next > 0);
    while (flow->sampled + 1 < flow->count && is_filler(&flow->steps[flow->sampled].operation))
        flow->sampled++;
}

enum link data_flow_link(const struct data_flow *flow, uint32_t offset)
{
    const struct data_step *sampled = &flow->steps[flow->sampled];
    unsigned index = 0;

    while (index < flow->count && flow->steps[index].offset != offset)
        index++;
    if (index == flow->count)
        return LINK_OUT_OF_REACH;

    const struct data_step *other = &flow->steps[index];
    uint64_t result = UINT64_C(1) << flow->sampled, others = UINT64_C(1) << index, sources = 0;
    for_each_register (producer, sampled->operands & ((UINT64_C(1) << STEP_COUNT) - 1))
        sources |= flow->steps[producer].operands;
    return other == sampled                      ? LINK_SAME
           : other->operands & result            ? LINK_USES_RESULT
           : sampled->operands & others          ? LINK_GIVES_OPERAND
           : other->operands & sampled->operands ? LINK_SHARES_OPERAND
           : other->ancestors & result           ? LINK_DEPENDS_ON_RESULT
           : sampled->ancestors & others         ? LINK_LEADS_TO_OPERAND
           : other->operands & sources           ? LINK_CHECKS_SOURCE
                                                 : LINK_NONE;
}
