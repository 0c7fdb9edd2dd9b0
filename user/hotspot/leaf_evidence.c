#include "hotspot/leaf_evidence.h"

static void add_number(struct features *features, size_t number)
{
    if (features->count < MAX_FEATURES)
        features->numbers[features->count++] = (uint16_t)number;
}

#define ADD(features, fact) add_number(features, offsetof(struct feature_space, fact))

struct gathering {
    struct methods *methods;
    const struct blob *nmethod;
    const struct scopes *scopes;
    struct evidence *evidence;
    struct landmarks landmarks[DIRECTION_COUNT];
    struct code_range loop;
    struct data_flow flow;
    struct nearest {
        const struct landmark *landmark; /* NULL if the candidate is active at none */
        int32_t bci;
        enum relation relation;
        enum link link;
    } nearest[MAX_CANDIDATES][DIRECTION_COUNT];
    uint32_t line_distance[MAX_CANDIDATES];
};

/* 0, 1 to 3, 4 to 7, 8 to 15 and so on. */
static unsigned magnitude(uint32_t number)
{
    unsigned bits = number < 4 ? number > 0 : 31 - (unsigned)__builtin_clz(number);
    return bits < MAGNITUDES ? bits : MAGNITUDES - 1;
}

static unsigned sort_of(const struct operation *operation)
{
    unsigned use = operation->kind == OPERATION_LOAD ? 0 : operation->kind == OPERATION_STORE ? 1 : 2;
    return operation->access && operation->kind != OPERATION_ATOMIC
               ? OPERATION_KIND_COUNT + 3U * operation->access + use
               : operation->kind;
}

/* The set of bytecodes that such an instruction usually comes from; empty if it may come from any. */
static unsigned sources_of(const struct operation *operation)
{
    static const unsigned by_kind[OPERATION_KIND_COUNT] = {
        [OPERATION_ADD] = 1 << BYTECODE_ADD,
        [OPERATION_LOGIC] = 1 << BYTECODE_LOGIC | 1 << BYTECODE_PUT_REFERENCE,
        [OPERATION_SHIFT] = 1 << BYTECODE_SHIFT | 1 << BYTECODE_PUT_REFERENCE | 1 << BYTECODE_MULTIPLY,
        [OPERATION_MULTIPLY] = 1 << BYTECODE_MULTIPLY,
        [OPERATION_PREFETCH] = 1 << BYTECODE_NEW,
    };
    bool is_store = operation->kind == OPERATION_STORE;

    if (operation->access == ACCESS_ELEMENT)
        return is_store ? 1 << BYTECODE_STORE_ELEMENT | 1 << BYTECODE_PUT_REFERENCE
                        : 1 << BYTECODE_LOAD_ELEMENT;
    if (operation->access == ACCESS_THREAD)
        return 1 << BYTECODE_NEW | 1 << BYTECODE_PUT_REFERENCE;
    if (operation->access == ACCESS_FIELD)
        return is_store ? 1 << BYTECODE_PUT_FIELD | 1 << BYTECODE_PUT_REFERENCE | 1 << BYTECODE_NEW
                        : 1 << BYTECODE_GET_FIELD | 1 << BYTECODE_STATIC_FIELD;
    return by_kind[operation->kind];
}

static bool is_in_loop(const struct gathering *gathering, const struct landmark *landmark)
{
    return landmark->node->offset >= gathering->loop.start && landmark->node->offset < gathering->loop.end;
}

static void add_instruction_facts(const struct data_flow *flow, struct features *shared)
{
    const struct data_step *sampled = &flow->steps[flow->sampled];

    for (unsigned i = 0; i < NEIGHBOURS; i++) {
        unsigned index = flow->next + i - (NEIGHBOURS + 1) / 2;
        if (index < flow->count)
            ADD(shared, neighbour[i][sort_of(&flow->steps[index].operation)]);
    }
    ADD(shared, sampled[sort_of(&sampled->operation)]);
    for (unsigned i = flow->sampled + 1; i < flow->count; i++) {
        if (flow->steps[i].operands >> flow->sampled & 1) {
            ADD(shared, user[sort_of(&flow->steps[i].operation)]);
            break;
        }
    }
    for (unsigned i = flow->sampled; i--;) {
        if (sampled->operands >> i & 1) {
            ADD(shared, giver[sort_of(&flow->steps[i].operation)]);
            break;
        }
    }
}

static void add_shared_facts(const struct gathering *gathering, bool is_c1, struct features *shared)
{
    bool has_landmark_in_loop = false;

    ADD(shared, is_c1[is_c1]);
    add_instruction_facts(&gathering->flow, shared);
    for (unsigned direction = 0; direction < DIRECTION_COUNT; direction++) {
        const struct landmarks *landmarks = &gathering->landmarks[direction];
        const struct landmark *first = landmarks->nearest;
        ADD(shared, end[direction][magnitude(landmarks->distance_to_end)]);
        if (!landmarks->count)
            continue;
        ADD(shared, first_kind[direction][first->node->kind]);
        ADD(shared, first_distance[direction][magnitude(first->distance)]);
        ADD(shared, first_link[direction][data_flow_link(&gathering->flow, first->node->offset)]);
        has_landmark_in_loop |= is_in_loop(gathering, first);
    }
    ADD(shared, loop[gathering->loop.end ? 1 + has_landmark_in_loop : 0]);
}

/* Adds the scope's call and its callers if they are new. Where there is no room it gives NO_CANDIDATE. */
static unsigned find_candidate(struct gathering *gathering, uint32_t scope, unsigned depth)
{
    const struct scope *scopes = gathering->scopes->scopes;
    struct evidence *evidence = gathering->evidence;
    unsigned caller = NO_CANDIDATE;

    for (unsigned i = 0; i < evidence->count; i++)
        if (scopes[evidence->candidates[i].scope].call == scopes[scope].call)
            return i;
    if (scopes[scope].caller != NO_SCOPE &&
        (depth == MAX_CANDIDATES ||
         (caller = find_candidate(gathering, scopes[scope].caller, depth + 1)) == NO_CANDIDATE))
        return NO_CANDIDATE;
    if (evidence->count == MAX_CANDIDATES)
        return NO_CANDIDATE;

    struct candidate *candidate = &evidence->candidates[evidence->count];
    candidate->scope = scope;
    candidate->caller = caller;
    candidate->call_bci = NO_BCI;
    candidate->features.count = 0;
    memset(gathering->nearest[evidence->count], 0, sizeof(*gathering->nearest));
    gathering->line_distance[evidence->count] = UINT32_MAX;
    return evidence->count++;
}

/* For the line, a landmark that works on the same values counts as nearer than any other. */
static uint32_t line_distance(const struct landmark *landmark, enum link link, enum relation relation)
{
    enum { UNLINKED = 16, IN_A_CALLEE = 16 };
    return link == LINK_SAME ? 0
                             : 1 + landmark->distance + (link <= LINK_NONE ? UNLINKED : 0) +
                                   (relation != IN_ITSELF ? IN_A_CALLEE : 0);
}

static void add_landmark_facts(struct gathering *gathering, enum direction direction, unsigned rank)
{
    const struct landmark *landmark = &gathering->landmarks[direction].nearest[rank];
    const struct scope *scopes = gathering->scopes->scopes;
    enum link link = data_flow_link(&gathering->flow, landmark->node->offset);
    enum relation relation = IN_ITSELF;
    uint32_t scope = landmark->node->scope;

    for (unsigned index = find_candidate(gathering, scope, 0); index != NO_CANDIDATE && scope != NO_SCOPE;) {
        struct candidate *candidate = &gathering->evidence->candidates[index];
        bool is_first = !gathering->nearest[index][direction].landmark;
        if (is_first)
            gathering->nearest[index][direction] =
                (struct nearest){landmark, scopes[scope].bci, relation, link};
        if (is_first || relation != IN_DEEPER_CALLEE) {
            ADD(&candidate->features, rank[direction][relation][rank]);
            if (link > LINK_NONE)
                ADD(&candidate->features, link[direction][relation][link]);
        }
        if (line_distance(landmark, link, relation) < gathering->line_distance[index]) {
            gathering->line_distance[index] = line_distance(landmark, link, relation);
            candidate->scope = scope;
        }
        relation = relation == IN_ITSELF ? IN_CALLEE : IN_DEEPER_CALLEE;
        scope = scopes[scope].caller;
        index = candidate->caller;
    }
}

static unsigned order_of(const struct nearest *nearest)
{
    if (!nearest[BEHIND].landmark || !nearest[AHEAD].landmark)
        return nearest[AHEAD].landmark != NULL;
    return nearest[BEHIND].bci < nearest[AHEAD].bci ? 2 : nearest[BEHIND].bci == nearest[AHEAD].bci ? 3 : 4;
}

static void add_call_facts(const struct gathering *gathering, const struct nearest *nearest,
                           const struct method *caller, int32_t bci, struct features *features)
{
    ADD(features, call.sampled[sort_of(&gathering->flow.steps[gathering->flow.sampled].operation)]);
    ADD(features, call.kind[caller->bytecode_kinds[bci]]);
    ADD(features, call.caller_order[order_of(nearest)]);
    ADD(features, call.is_c1[gathering->nmethod->frame_kind == FRAME_C1]);
    for (unsigned direction = 0; direction < DIRECTION_COUNT; direction++) {
        const struct nearest *side = &nearest[direction];
        int64_t gap = direction == AHEAD ? (int64_t)side->bci - bci : (int64_t)bci - side->bci;
        if (!side->landmark)
            continue;
        ADD(features,
            call.rank[direction][side->relation][side->landmark - gathering->landmarks[direction].nearest]);
        ADD(features, call.distance[direction][magnitude(side->landmark->distance)]);
        ADD(features, call.link[direction][!gap][side->link]);
        ADD(features, call.landmark[direction][!gap][side->landmark->node->kind]);
        ADD(features, call.gap[direction][magnitude((uint32_t)gap)]);
        for_each_register (kind, direction == AHEAD ? bytecodes_between(caller, bci + 1, side->bci)
                                                    : bytecodes_between(caller, side->bci + INT64_C(1), bci))
            ADD(features, call.passes[direction][kind]);
    }
}

static bool is_candidate(const struct evidence *evidence, unsigned caller, int32_t bci)
{
    for (unsigned i = caller; i < evidence->count; i++)
        if (evidence->candidates[i].caller == caller && evidence->candidates[i].call_bci == bci)
            return true;
    return false;
}

/* Whether the bci holds a call whose callee call_targets_find can look up. */
static bool has_resolvable_call_at(const struct method *method, int64_t bci)
{
    enum { RESOLVABLE = BYTECODE_CALLS & ~(1 << BYTECODE_DYNAMIC_CALL) };

    return bci >= 0 && bci < method->bytecode_size && RESOLVABLE >> method->bytecode_kinds[bci] & 1;
}

/* Looks from each of a candidate's landmarks towards the pc. */
static void add_unrecorded_calls(struct gathering *gathering, unsigned caller, const struct method *method,
                                 unsigned fit)
{
    enum { FARTHEST = 32, MOST = 2 };
    struct evidence *evidence = gathering->evidence;
    const struct nearest *nearest = gathering->nearest[caller];
    uint32_t scope = evidence->candidates[caller].scope;

    for (unsigned direction = 0; direction < DIRECTION_COUNT; direction++) {
        for (int64_t step = 0, found = 0; nearest[direction].landmark && step < FARTHEST && found < MOST;
             step++) {
            int64_t bci = nearest[direction].bci + (direction == AHEAD ? -step : step);
            if (!has_resolvable_call_at(method, bci) ||
                flow_graph_has_call(gathering->nmethod->flow_graph, &gathering->scopes->scopes[scope],
                                    (int32_t)bci))
                continue;
            found++;
            if (evidence->count == MAX_CANDIDATES || is_candidate(evidence, caller, (int32_t)bci))
                continue;
            struct candidate *candidate = &evidence->candidates[evidence->count++];
            *candidate = (struct candidate){.scope = scope, .caller = caller, .call_bci = (int32_t)bci};
            ADD(&candidate->features, call.caller_fits[fit]);
            add_call_facts(gathering, nearest, method, (int32_t)bci, &candidate->features);
        }
    }
}

static void add_bytecode_facts(struct gathering *gathering, unsigned index, struct method *method)
{
    const struct nearest *nearest = gathering->nearest[index];
    struct features *features = &gathering->evidence->candidates[index].features;
    const uint8_t *kinds = bytecodes_kinds(gathering->methods->vm, method);
    uint32_t size = method->bytecode_size;
    int64_t start = nearest[BEHIND].landmark ? nearest[BEHIND].bci : 0;
    int64_t end = nearest[AHEAD].landmark && nearest[AHEAD].bci >= start ? nearest[AHEAD].bci : (int64_t)size;
    unsigned between = bytecodes_between(method, start + (nearest[BEHIND].landmark != NULL), end);
    unsigned sources = gathering->evidence->sources;
    unsigned fit = !sources ? 3 : sources & between ? 2 : (sources & bytecodes_between(method, 0, size)) != 0;

    ADD(features, size[magnitude(size)]);
    ADD(features, gap[magnitude((uint32_t)(end - start))]);
    for_each_register (kind, between)
        ADD(features, has_between[kind]);
    ADD(features, fits[fit]);
    for (unsigned direction = 0; direction < DIRECTION_COUNT; direction++) {
        int64_t bci = nearest[direction].bci;
        if (nearest[direction].landmark && bci >= 0 && bci < size)
            ADD(features, bytecode[direction][nearest[direction].relation != IN_ITSELF][kinds[bci]]);
    }
    add_unrecorded_calls(gathering, index, method, fit);
}

static bool is_likely_candidate(const struct gathering *gathering, const struct nearest *nearest)
{
    enum { RANKS = 2 };

    for (unsigned direction = 0; direction < DIRECTION_COUNT; direction++)
        if (nearest[direction].landmark && nearest[direction].relation != IN_DEEPER_CALLEE &&
            nearest[direction].landmark < gathering->landmarks[direction].nearest + RANKS)
            return true;
    return false;
}

static void add_candidate_facts(struct gathering *gathering, unsigned index)
{
    struct candidate *candidate = &gathering->evidence->candidates[index];
    struct features *features = &candidate->features;
    const struct nearest *nearest = gathering->nearest[index];
    const struct scopes *scopes = gathering->scopes;

    ADD(features, is_root[!index]);
    ADD(features, order[order_of(nearest)]);
    for (unsigned direction = 0; direction < DIRECTION_COUNT; direction++) {
        const struct landmark *landmark = nearest[direction].landmark;
        enum relation relation = nearest[direction].relation;
        if (index && gathering->nearest[candidate->caller][direction].landmark != landmark)
            ADD(features, caller_has_nearer[direction]);
        if (!landmark)
            continue;
        ADD(features, kind[direction][relation][landmark->node->kind]);
        ADD(features, distance[direction][relation][magnitude(landmark->distance)]);
        ADD(features, forks[direction][relation][landmark->forks < FORKS ? landmark->forks : FORKS - 1]);
        if (gathering->loop.end)
            ADD(features, in_loop[direction][relation][is_in_loop(gathering, landmark)]);
    }

    /* Reading a method takes system calls, so it is not done for an unlikely candidate. */
    if (!is_likely_candidate(gathering, nearest))
        return;
    struct method *method =
        methods_find(gathering->methods, scopes->methods[scopes->scopes[candidate->scope].method]);
    if (method)
        add_bytecode_facts(gathering, index, method);
}

void leaf_evidence_gather(struct methods *methods, struct blob *nmethod, uint32_t offset,
                          struct evidence *evidence)
{
    const struct flow_graph *graph = flow_graph_of(methods->vm, nmethod);
    struct gathering gathering;

    evidence->count = evidence->shared.count = 0;
    if (!graph)
        return;
    gathering.methods = methods;
    gathering.nmethod = nmethod;
    gathering.scopes = &nmethod->scopes;
    gathering.evidence = evidence;
    gathering.loop = landmarks_loop_around(graph, offset);
    data_flow_read(methods->vm, nmethod, offset, &gathering.flow);
    if (!gathering.flow.count)
        return;
    for (unsigned direction = 0; direction < DIRECTION_COUNT; direction++) {
        landmarks_find(graph, offset, direction, &gathering.landmarks[direction]);
        landmarks_drop_other_polls(graph, gathering.loop, &gathering.landmarks[direction]);
    }
    for (unsigned rank = 0; rank < MAX_LANDMARKS; rank++)
        for (unsigned direction = 0; direction < DIRECTION_COUNT; direction++)
            if (rank < gathering.landmarks[direction].count)
                add_landmark_facts(&gathering, direction, rank);
    evidence->sources = sources_of(&gathering.flow.steps[gathering.flow.sampled].operation);
    add_shared_facts(&gathering, nmethod->frame_kind == FRAME_C1, &evidence->shared);
    for (unsigned index = 0, recorded = evidence->count; index < recorded; index++)
        add_candidate_facts(&gathering, index);
}
