#include "hotspot/flow_graph.h"

#include "base/sorted.h"
#include "hotspot/safepoints.h"

/* HotSpot's own limit on an nmethod is lower. */
enum { MAX_CODE_SIZE = 1 << 20, MAX_JUMPS_TO_HANDLER = 3 };

typedef VECTOR(struct flow_node) node_list;
typedef VECTOR(uint64_t) null_check_list; /* the access's offset in the upper half, its handler's below */

/* The table is a count and then pairs of offsets. */
static void read_null_checks(const struct vm *vm, const struct blob *nmethod, null_check_list *checks)
{
    if (!nmethod->null_checks_size || nmethod->null_checks_size > MAX_CODE_SIZE)
        return;

    struct cursor table = vm_copy(vm, nmethod->null_checks, nmethod->null_checks_size);
    for (uint64_t count = cursor_take(&table, 4); count && table.at + 8 <= table.size; count--) {
        uint64_t access = cursor_take(&table, 4);
        vector_push(checks, access << 32 | cursor_take(&table, 4));
    }
    vector_sort(checks, sorted_compare);
    vm_release(&table);
}

/* A request is the complement of a reason above three bits of action. Anything else is a call's argument. */
static enum landmark_kind kind_of_call(const struct layout *layout, int32_t request)
{
    enum { NULL_CHECK = 1, NULL_ASSERT, RANGE_CHECK, CLASS_CHECK, ARRAY_CHECK, INTRINSIC, BIMORPHIC, LIMIT = 32 };
    uint32_t reason = ~(uint32_t)request >> 3;

    if (!reason || reason >= LIMIT)
        return LANDMARK_CALL;
    if (reason == layout->reason_predicate || reason == layout->reason_profile_predicate ||
        reason == layout->reason_loop_limit)
        return LANDMARK_LOOP_TRAP;
    return reason <= NULL_ASSERT   ? LANDMARK_NULL_TRAP
           : reason == RANGE_CHECK ? LANDMARK_RANGE_TRAP
           : reason <= BIMORPHIC   ? LANDMARK_CLASS_TRAP
                                   : LANDMARK_OTHER_TRAP;
}

static bool is_trap(const struct flow_node *node)
{
    return node->flow == FLOW_CALL && node->kind >= LANDMARK_NULL_TRAP;
}

struct scan {
    const struct vm *vm;
    const struct blob *nmethod;
    const struct scope_record *record, *records_end; /* those that lie ahead */
    const uint64_t *check, *checks_end;              /* likewise */
    int32_t trap_request;
    node_list nodes;
};

/* A call's record is at its end, and any other at its instruction's start. */
static void add_node(struct scan *scan, uint32_t offset, const struct operation *operation)
{
    bool is_call = operation->flow == FLOW_CALL;
    uint32_t recorded_at = offset + (is_call ? operation->length : 0);
    uint64_t target = operation->target - scan->nmethod->code_start;
    struct flow_node node = {
        .offset = offset,
        .scope = NO_SCOPE,
        .target = !is_call && operation->target && target < MAX_CODE_SIZE ? (uint32_t)target : NO_NODE,
        .first_source = NO_NODE,
        .length = operation->length,
        .flow = operation->flow,
    };

    while (scan->record < scan->records_end && scan->record->offset < recorded_at)
        scan->record++;
    while (scan->check < scan->checks_end && *scan->check >> 32 < offset)
        scan->check++;
    if (scan->record < scan->records_end && scan->record->offset == recorded_at) {
        node.scope = scan->record++->scope;
        node.kind = is_call ? (uint8_t)kind_of_call(&scan->vm->layout, scan->trap_request) : LANDMARK_POLL;
    } else if (scan->check < scan->checks_end && *scan->check >> 32 == offset) {
        node.target = (uint32_t)*scan->check;
    } else if (node.flow == FLOW_NEXT) {
        return;
    }
    node.falls_through = node.flow == FLOW_NEXT || node.flow == FLOW_BRANCH || (is_call && !is_trap(&node));
    scan->trap_request = 0;
    vector_push(&scan->nodes, node);
}

static void scan_code(struct scan *scan, uint32_t size)
{
    const struct arch *arch = scan->vm->arch;
    const struct blob *nmethod = scan->nmethod;
    struct operation operation;

    for (uint32_t offset = 0, next; offset < size; offset = next) {
        next = offset + 1;
        if (!arch->describe(nmethod->code + offset, size - offset, nmethod->code_start + offset, &operation))
            continue;
        next = offset + operation.length;
        if (operation.writes & REGISTER_BIT(arch->trap_request))
            scan->trap_request = operation.kind == OPERATION_CONSTANT ? operation.constant : 0;
        if (operation.flow != FLOW_NEXT || (scan->record < scan->records_end && scan->record->offset <= offset) ||
            (scan->check < scan->checks_end && *scan->check >> 32 <= offset))
            add_node(scan, offset, &operation);
    }
}

/* The call with a record that the code at a node leads straight to, or NULL. */
static struct flow_node *find_handler(struct flow_graph *graph, uint32_t index)
{
    for (int jumps = 0; index < graph->count && jumps <= MAX_JUMPS_TO_HANDLER; jumps++) {
        struct flow_node *node = &graph->nodes[index];
        if (node->flow != FLOW_JUMP)
            return node->flow == FLOW_CALL && node->scope != NO_SCOPE ? node : NULL;
        index = node->target_node;
    }
    return NULL;
}

static void make_landmark(struct flow_graph *graph, uint32_t index)
{
    struct flow_node *node = &graph->nodes[index], *handler = find_handler(graph, node->target_node);
    const struct flow_node *next = find_handler(graph, index + 1);

    if (node->flow == FLOW_NEXT) {
        node->scope = handler ? handler->scope : NO_SCOPE;
        node->kind = LANDMARK_NULL_CHECK;
        node->target_node = NO_NODE;
    } else if (handler && is_trap(handler)) {
        node->scope = handler->scope;
        node->kind = handler->kind;
        node->target_node = NO_NODE;
    } else if (next && is_trap(next)) {
        node->scope = next->scope;
        node->kind = next->kind;
        node->falls_through = false;
    } else if (handler && handler > node + 1 && !handler[-1].falls_through) {
        node->scope = handler->scope;
        node->kind = LANDMARK_BRANCH_TO_CALL;
        handler->kind = LANDMARK_CALL_AFTER_BRANCH;
    }
}

static void link_nodes(struct flow_graph *graph)
{
    struct flow_node *nodes = graph->nodes;

    for (uint32_t i = 0; i < graph->count; i++) {
        uint32_t index = nodes[i].target == NO_NODE ? graph->count : flow_graph_search(graph, nodes[i].target);
        nodes[i].target_node = index < graph->count ? index : NO_NODE;
    }
    for (uint32_t i = 0; i < graph->count; i++) {
        if (nodes[i].scope == NO_SCOPE && (nodes[i].flow == FLOW_NEXT || nodes[i].flow == FLOW_BRANCH))
            make_landmark(graph, i);
        if (nodes[i].target_node != NO_NODE) {
            nodes[i].next_source = nodes[nodes[i].target_node].first_source;
            nodes[nodes[i].target_node].first_source = i;
        }
    }
}

const struct flow_graph *flow_graph_of(const struct vm *vm, struct blob *nmethod)
{
    uint64_t size = (blob_holds(nmethod, nmethod->stubs) ? nmethod->stubs : nmethod->code_end) - nmethod->code_start;
    null_check_list checks = {0};

    if (nmethod->flow_graph || size > MAX_CODE_SIZE || !blob_code(vm, nmethod))
        return nmethod->flow_graph;
    vector_reserve(&checks, 1);
    read_null_checks(vm, nmethod, &checks);
    const struct scopes *safepoints = safepoints_of(vm, nmethod);
    struct scan scan = {.vm = vm,
                        .nmethod = nmethod,
                        .record = safepoints->records,
                        .records_end = safepoints->records + safepoints->record_count,
                        .check = checks.items,
                        .checks_end = checks.items + checks.count};
    vector_reserve(&scan.nodes, size / 16);
    scan_code(&scan, (uint32_t)size);

    size_t nodes_size = scan.nodes.count * sizeof(struct flow_node);
    struct flow_graph *graph = nmethod->flow_graph = alloc_resize(NULL, sizeof(*graph) + nodes_size, 1);
    graph->count = (uint32_t)scan.nodes.count;
    memcpy(graph->nodes, scan.nodes.items, nodes_size);
    link_nodes(graph);
    vector_free(&scan.nodes);
    vector_free(&checks);
    return graph;
}

uint32_t flow_graph_search(const struct flow_graph *graph, uint32_t offset)
{
    uint32_t low = 0, high = graph->count;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (graph->nodes[middle].offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
