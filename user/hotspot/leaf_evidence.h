/* To infer which inlined method is running at a pc, hotwalk needs a list of candidates and the evidence for
 * each. The candidates are the inlined calls that are active at the nearest landmarks (flow_graph.h), and the
 * calls beside those in the bytecode that have left no record, such as an inlined getter. The evidence is a
 * list of features, each the number of one plain fact, such as "the second landmark ahead is in a callee of
 * this candidate". leaf_model.h decides what each fact is worth, so a change to the features needs new
 * weights: see docs/inlining.md. */
#pragma once

#include "hotspot/bytecodes.h"
#include "hotspot/data_flow.h"
#include "hotspot/landmarks.h"

/* Where a landmark is, seen from a candidate. */
enum relation { IN_ITSELF, IN_CALLEE, IN_DEEPER_CALLEE, RELATION_COUNT };

enum { MAGNITUDES = 10, FORKS = 3, NEIGHBOURS = 5, SORTS = OPERATION_KIND_COUNT + 3 * ACCESS_COUNT };

/* This struct is never instantiated. It numbers the features: each is the offset of one of its bytes. */
struct feature_space {
    /* Of the pc */
    char is_c1[2], loop[3];
    char neighbour[NEIGHBOURS][SORTS], sampled[SORTS], user[SORTS], giver[SORTS];
    char end[DIRECTION_COUNT][MAGNITUDES];
    char first_kind[DIRECTION_COUNT][LANDMARK_KIND_COUNT], first_distance[DIRECTION_COUNT][MAGNITUDES];
    char first_link[DIRECTION_COUNT][LINK_COUNT];
    /* Of a candidate and a landmark */
    char rank[DIRECTION_COUNT][RELATION_COUNT][MAX_LANDMARKS];
    char in_loop[DIRECTION_COUNT][RELATION_COUNT][2];
    char link[DIRECTION_COUNT][RELATION_COUNT][LINK_COUNT];
    /* Of a candidate and its nearest landmark on each side */
    char kind[DIRECTION_COUNT][RELATION_COUNT][LANDMARK_KIND_COUNT];
    char distance[DIRECTION_COUNT][RELATION_COUNT][MAGNITUDES];
    char forks[DIRECTION_COUNT][RELATION_COUNT][FORKS];
    char bytecode[DIRECTION_COUNT][2][BYTECODE_KIND_COUNT];
    char caller_has_nearer[DIRECTION_COUNT];
    /* Of a candidate */
    char is_root[2], size[MAGNITUDES], order[6], gap[MAGNITUDES];
    char has_between[BYTECODE_KIND_COUNT], fits[4];
    /* Of a call without a record, and its caller's nearest landmarks */
    struct {
        char sampled[SORTS], kind[BYTECODE_KIND_COUNT], caller_fits[4], caller_order[6], is_c1[2];
        char rank[DIRECTION_COUNT][RELATION_COUNT][MAX_LANDMARKS], distance[DIRECTION_COUNT][MAGNITUDES];
        char link[DIRECTION_COUNT][2][LINK_COUNT], landmark[DIRECTION_COUNT][2][LANDMARK_KIND_COUNT];
        char gap[DIRECTION_COUNT][MAGNITUDES], passes[DIRECTION_COUNT][BYTECODE_KIND_COUNT];
    } call;
};

enum { MAX_CANDIDATES = 32, NO_CANDIDATE = MAX_CANDIDATES, MAX_FEATURES = 64, NO_BCI = -1 };

struct features {
    uint16_t numbers[MAX_FEATURES];
    unsigned count;
};

struct candidate {
    uint32_t scope;  /* that of its nearest landmark */
    unsigned caller; /* an earlier candidate; NO_CANDIDATE for the first, which is the compiled method */
    int32_t
        call_bci; /* NO_BCI, unless it is what the scope's method calls here, of which there is no record */
    struct features features;
};

struct evidence {
    struct features shared; /* of the pc itself */
    struct candidate candidates[MAX_CANDIDATES];
    unsigned sources; /* the set of bytecodes that the sampled instruction may come from; empty for any */
    unsigned count;   /* 0 if there is no landmark near */
};

void leaf_evidence_gather(struct methods *methods, struct blob *nmethod, uint32_t offset,
                          struct evidence *evidence);
