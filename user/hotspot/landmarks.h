/* Code that runs just before or after a pc mostly comes from the same inlined method or a close relative, but
 * it need not lie next to the pc in memory. This module searches the flow graph in both directions for the
 * nearest landmarks, which are the instructions whose scope is known (flow_graph.h). */
#pragma once

#include "hotspot/flow_graph.h"

enum direction { BEHIND, AHEAD, DIRECTION_COUNT };
enum { MAX_LANDMARKS = 4 };

struct landmarks {
    struct landmark {
        const struct flow_node *node;
        uint32_t distance; /* in bytes of code */
        uint32_t forks;    /* the places on the way where control could have taken another path */
    } nearest[MAX_LANDMARKS];
    unsigned count;
    uint32_t distance_to_end; /* the method's entry or a return; UINT32_MAX if the search met none */
};

struct code_range {
    uint32_t start, end;
};

/* The work is bounded, whatever the size of the graph. */
void landmarks_find(const struct flow_graph *graph, uint32_t offset, enum direction direction,
                    struct landmarks *landmarks);
/* The loop around the offset, as given by the next branch that goes back over it; empty if none is near. */
struct code_range landmarks_loop_around(const struct flow_graph *graph, uint32_t offset);
/* A poll is evidence only for its own loop. Drops the polls of loops that do not overlap this one. */
void landmarks_drop_other_polls(const struct flow_graph *graph, struct code_range loop,
                                struct landmarks *landmarks);
