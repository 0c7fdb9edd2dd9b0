#include "hotspot/landmarks.h"

enum { MAX_VISITS = 20, MAX_SOURCES = 8, MAX_NODES_TO_BACK_EDGE = 48 };
/* The compilers lay the likely path out in a straight line, so a taken branch adds this many bytes to the
 * distance. */
enum { TAKEN_BRANCH_COST = 24 };

/* Dijkstra's search. The first `done` of the visits are final. */
struct search {
    const struct flow_graph *graph;
    struct landmark visits[MAX_VISITS];
    unsigned count, done;
    uint32_t distance_to_end;
};

static uint32_t end_of(const struct flow_node *node)
{
    return node->offset + node->length;
}

static void reach(struct search *search, uint32_t index, uint32_t distance, uint32_t forks)
{
    struct landmark visit = {&search->graph->nodes[index], distance, forks};
    unsigned i = 0;

    while (i < search->count && search->visits[i].node != visit.node)
        i++;
    if (i == search->count && i < MAX_VISITS)
        search->visits[search->count++] = visit;
    else if (i >= search->done && i < search->count && distance < search->visits[i].distance)
        search->visits[i] = visit;
}

static void note_end(struct search *search, uint32_t distance)
{
    if (distance < search->distance_to_end)
        search->distance_to_end = distance;
}

/* In these two, `index` is that of the first node at or after the offset. */
static void go_ahead(struct search *search, uint32_t index, uint32_t offset, uint32_t distance,
                     uint32_t forks)
{
    if (index < search->graph->count)
        reach(search, index, distance + search->graph->nodes[index].offset - offset, forks);
}

static void go_back(struct search *search, uint32_t index, uint32_t offset, uint32_t distance, uint32_t forks)
{
    const struct flow_node *nodes = search->graph->nodes;
    uint32_t sources[MAX_SOURCES], count = 0;
    uint32_t source = index < search->graph->count ? nodes[index].first_source : NO_NODE;
    bool is_fallen_into = index && nodes[index - 1].falls_through && end_of(&nodes[index - 1]) <= offset;

    for (int i = 0; source != NO_NODE && i < MAX_SOURCES; source = nodes[source].next_source, i++)
        if (nodes[source].target <= offset)
            sources[count++] = source;
    forks += count + is_fallen_into > 1;
    if (is_fallen_into)
        reach(search, index - 1, distance + offset - end_of(&nodes[index - 1]), forks);
    else if (!index)
        note_end(search, distance + offset);
    for (uint32_t i = 0; i < count; i++)
        reach(search, sources[i],
              distance + offset - nodes[sources[i]].target + (is_fallen_into ? TAKEN_BRANCH_COST : 0), forks);
}

static void go_past(struct search *search, struct landmark visit, enum direction direction)
{
    const struct flow_node *node = visit.node;
    uint32_t index = (uint32_t)(node - search->graph->nodes), distance = visit.distance + node->length;
    uint32_t forks = visit.forks + (node->falls_through && node->target_node != NO_NODE);

    if (direction == BEHIND) {
        go_back(search, index, node->offset, distance, visit.forks);
        return;
    }
    if (node->flow == FLOW_RETURN)
        note_end(search, distance);
    if (node->falls_through)
        go_ahead(search, index + 1, end_of(node), distance, forks);
    /* Such a branch already stands for the call that it leads to. */
    if (node->target_node != NO_NODE && node->kind != LANDMARK_BRANCH_TO_CALL)
        go_ahead(search, node->target_node, node->target,
                 distance + (node->falls_through && node->target > node->offset ? TAKEN_BRANCH_COST : 0),
                 forks);
}

static struct landmark take_nearest(struct search *search)
{
    struct landmark *first = &search->visits[search->done++], *nearest = first;

    for (struct landmark *visit = first; visit < search->visits + search->count; visit++)
        if (visit->distance < nearest->distance)
            nearest = visit;
    struct landmark taken = *nearest;
    *nearest = *first;
    return *first = taken;
}

void landmarks_find(const struct flow_graph *graph, uint32_t offset, enum direction direction,
                    struct landmarks *landmarks)
{
    struct search search = {.graph = graph, .distance_to_end = UINT32_MAX};

    (direction == AHEAD ? go_ahead : go_back)(&search, flow_graph_search(graph, offset), offset, 0, 0);
    for (landmarks->count = 0; search.done < search.count && landmarks->count < MAX_LANDMARKS;) {
        struct landmark visit = take_nearest(&search);
        if (visit.node->scope != NO_SCOPE)
            landmarks->nearest[landmarks->count++] = visit;
        go_past(&search, visit, direction);
    }
    landmarks->distance_to_end = search.distance_to_end;
}

struct code_range landmarks_loop_around(const struct flow_graph *graph, uint32_t offset)
{
    uint32_t first = flow_graph_search(graph, offset);

    for (uint32_t i = first; i < graph->count && i < first + MAX_NODES_TO_BACK_EDGE; i++) {
        const struct flow_node *node = &graph->nodes[i];
        if (node->flow == FLOW_BRANCH && node->target <= offset)
            return (struct code_range){node->target, end_of(node)};
        if (node->flow == FLOW_RETURN)
            break;
    }
    return (struct code_range){0};
}

static bool are_disjoint(struct code_range a, struct code_range b)
{
    return a.end && b.end && (a.end <= b.start || b.end <= a.start);
}

void landmarks_drop_other_polls(const struct flow_graph *graph, struct code_range loop,
                                struct landmarks *landmarks)
{
    unsigned kept = 0;

    for (unsigned i = 0; i < landmarks->count; i++) {
        const struct flow_node *node = landmarks->nearest[i].node;
        if (node->kind != LANDMARK_POLL || !are_disjoint(loop, landmarks_loop_around(graph, node->offset)))
            landmarks->nearest[kept++] = landmarks->nearest[i];
    }
    landmarks->count = kept;
}
