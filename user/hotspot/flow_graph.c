#include "hotspot/flow_graph.h"

#include "base/sorted.h"
#include "hotspot/safepoints.h"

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

/* An uncommon trap's request is the complement of its reason and three low bits of action. Any other value in
 * that register is an ordinary call's argument. */
static enum landmark_kind kind_of_call(const struct layout *layout, int32_t request)
{
    enum {
        NULL_CHECK = 1,
        NULL_ASSERT,
        RANGE_CHECK,
        CLASS_CHECK,
        ARRAY_CHECK,
        INTRINSIC,
        BIMORPHIC,
        LIMIT = 32
    };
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
        .target = !is_call && operation->target && target < MAX_CODE_SIZE ? (uint32_t)target : UINT32_MAX,
        .first_source = NO_NODE,
        .length = operation->length,
        .flow = operation->flow,
    };

    while (scan->record < scan->records_end && scan->record->offset < recorded_at)
        scan->record++;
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

/* The next offset from this one on where a record or a null check may make a node. */
static uint32_t next_listed(struct scan *scan, uint32_t offset)
{
    while (scan->record < scan->records_end && scan->record->offset < offset)
        scan->record++;
    while (scan->check < scan->checks_end && *scan->check >> 32 < offset)
        scan->check++;

    uint32_t record = scan->record < scan->records_end ? scan->record->offset : UINT32_MAX;
    uint32_t check = scan->check < scan->checks_end ? (uint32_t)(*scan->check >> 32) : UINT32_MAX;
    return record < check ? record : check;
}

static void scan_code(struct scan *scan, uint32_t size)
{
    const struct arch *arch = scan->vm->arch;
    const struct blob *nmethod = scan->nmethod;
    struct operation operation;

    for (uint32_t offset = 0; offset < size && scan->nodes.count < NO_NODE;) {
        uint32_t listed = next_listed(scan, offset);
        offset += (uint32_t)arch->skim(nmethod->code + offset, size - offset, listed - offset);
        if (!arch->describe(nmethod->code + offset, size - offset, nmethod->code_start + offset,
                            &operation)) {
            offset++;
            continue;
        }
        if (operation.kind == OPERATION_CONSTANT && operation.writes & REGISTER_BIT(arch->trap_request))
            scan->trap_request = operation.constant;
        if (operation.flow != FLOW_NEXT || offset == listed)
            add_node(scan, offset, &operation);
        offset += operation.length;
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

/* An index with an entry for each few bytes of code is faster than a search for each target. */
static void find_targets(struct flow_graph *graph, uint32_t size)
{
    enum { STRIDE = 16 };
    struct flow_node *nodes = graph->nodes;
    uint32_t *first_at = alloc_zeroed(size / STRIDE + 2, sizeof(*first_at));

    for (uint32_t i = 0; i < graph->count; i++)
        first_at[nodes[i].offset / STRIDE + 1]++;
    for (uint32_t i = 0; i <= size / STRIDE; i++)
        first_at[i + 1] += first_at[i];
    for (struct flow_node *node = nodes; node < nodes + graph->count; node++) {
        uint32_t index = node->target < size ? first_at[node->target / STRIDE] : graph->count;
        while (index < graph->count && nodes[index].offset < node->target)
            index++;
        node->target_node = index < graph->count ? (uint16_t)index : NO_NODE;
    }
    free(first_at);
}

static void link_nodes(struct flow_graph *graph)
{
    struct flow_node *nodes = graph->nodes;

    for (uint32_t i = 0; i < graph->count; i++) {
        if (nodes[i].scope == NO_SCOPE && (nodes[i].flow == FLOW_NEXT || nodes[i].flow == FLOW_BRANCH))
            make_landmark(graph, i);
        if (nodes[i].target_node != NO_NODE) {
            nodes[i].next_source = nodes[nodes[i].target_node].first_source;
            nodes[nodes[i].target_node].first_source = (uint16_t)i;
        }
    }
}

static unsigned bit_of_call(const struct scope *scope, int32_t bci)
{
    return (scope->call / 2 + (uint32_t)bci) % (8 * sizeof((struct flow_graph){0}.recorded_calls));
}

static void note_call(struct flow_graph *graph, const struct scope *scope)
{
    unsigned bit = bit_of_call(scope, scope->bci);
    graph->recorded_calls[bit / 64] |= UINT64_C(1) << bit % 64;
}

static void note_calls(struct flow_graph *graph, const struct scopes *scopes)
{
    memset(graph->recorded_calls, 0, sizeof(graph->recorded_calls));
    for (const struct scope *scope = scopes->scopes; scope < scopes->scopes + scopes->scope_count; scope++)
        if (scope->caller != NO_SCOPE)
            note_call(graph, &scopes->scopes[scope->caller]);
    for (const struct flow_node *node = graph->nodes; node < graph->nodes + graph->count; node++)
        if (node->flow == FLOW_CALL && node->scope != NO_SCOPE && !is_trap(node))
            note_call(graph, &scopes->scopes[node->scope]);
}

const struct flow_graph *flow_graph_of(const struct vm *vm, struct blob *nmethod)
{
    uint64_t size =
        (blob_holds(nmethod, nmethod->stubs) ? nmethod->stubs : nmethod->code_end) - nmethod->code_start;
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
    find_targets(graph, (uint32_t)size);
    link_nodes(graph);
    note_calls(graph, safepoints);
    vector_free(&scan.nodes);
    vector_free(&checks);
    return graph;
}

uint32_t flow_graph_search(const struct flow_graph *graph, uint32_t offset)
{
    uint32_t low = 0;

    /* Written so that it compiles without a branch to mispredict. */
    for (uint32_t count = graph->count; count; count /= 2)
        low += graph->nodes[low + count / 2].offset < offset ? count - count / 2 : 0;
    return low;
}

bool flow_graph_has_trap_at(const struct flow_graph *graph, uint32_t offset)
{
    const struct flow_node *node = &graph->nodes[flow_graph_search(graph, offset)];

    return node < graph->nodes + graph->count && node->offset == offset && node->flow == FLOW_BRANCH &&
           node->kind >= LANDMARK_NULL_TRAP;
}

bool flow_graph_has_call(const struct flow_graph *graph, const struct scope *scope, int32_t bci)
{
    unsigned bit = bit_of_call(scope, bci);
    return graph->recorded_calls[bit / 64] >> bit % 64 & 1;
}
