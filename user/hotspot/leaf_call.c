#include "hotspot/leaf_call.h"

#include "hotspot/bytecodes.h"
#include "hotspot/landmarks.h"

/* From JDK 19 on, the padding that follows a call comes before its record. */
enum { LONGEST_PADDING = 12 };

/* Whether the scope's method has a bytecode that may compile to such a call, from its bci up to and with
 * `last`. */
static bool may_call(struct methods *methods, const struct scopes *scopes, const struct scope *scope,
                     int32_t last)
{
    const unsigned callers = BYTECODE_CALLS | 1 << BYTECODE_PUT_REFERENCE | 1 << BYTECODE_STATIC_FIELD |
                             1 << BYTECODE_FLOAT | 1 << BYTECODE_MONITOR;
    struct method *method = methods_find(methods, scopes->methods[scope->method]);

    return method && bytecodes_kinds(methods->vm, method) &&
           bytecodes_between(method, scope->bci, last + INT64_C(1)) & callers;
}

/* The scope among `scope` and its callers that belongs to an inlined call, or NO_SCOPE. */
static uint32_t find_call(const struct scopes *scopes, uint32_t scope, uint32_t call)
{
    while (scope != NO_SCOPE && scopes->scopes[scope].call != call)
        scope = scopes->scopes[scope].caller;
    return scope;
}

static uint32_t nearest_scope(const struct flow_graph *graph, uint32_t offset, enum direction direction)
{
    struct landmarks landmarks;

    landmarks_find(graph, offset, direction, &landmarks);
    return landmarks.count && landmarks.nearest[0].distance <= landmarks.distance_to_end
               ? landmarks.nearest[0].node->scope
               : NO_SCOPE;
}

/* After loop optimizations the record on a call may be any other's, so it must follow on from the landmark
 * before. */
static uint32_t confirmed_record(struct methods *methods, const struct scopes *scopes, uint32_t offset,
                                 uint32_t before)
{
    uint32_t index = scopes_search(scopes, offset);

    if (index == scopes->record_count || scopes->records[index].offset - offset > LONGEST_PADDING)
        return NO_SCOPE;
    const struct scope *recorded = &scopes->scopes[scopes->records[index].scope];
    uint32_t earlier = find_call(scopes, before, recorded->call);
    bool follows = earlier == NO_SCOPE ? recorded->caller == NO_SCOPE
                                       : scopes->scopes[earlier].bci + (earlier != before) <= recorded->bci;
    return follows && may_call(methods, scopes, recorded, recorded->bci) ? scopes->records[index].scope
                                                                         : NO_SCOPE;
}

static unsigned depth_of(const struct scopes *scopes, uint32_t scope)
{
    unsigned depth = 0;

    for (; scope != NO_SCOPE; scope = scopes->scopes[scope].caller)
        depth++;
    return depth;
}

/* In a loop, a method can be left and entered again between two landmarks. Then nothing between their bcis
 * makes a call, and its caller is tried. */
static struct leaf common_caller(struct methods *methods, const struct scopes *scopes, uint32_t before,
                                 uint32_t after)
{
    unsigned before_depth = depth_of(scopes, before), after_depth = depth_of(scopes, after);

    for (; before_depth > after_depth; before_depth--)
        before = scopes->scopes[before].caller;
    for (; after_depth > before_depth; after_depth--)
        after = scopes->scopes[after].caller;
    for (; before != NO_SCOPE; before = scopes->scopes[before].caller, after = scopes->scopes[after].caller) {
        const struct scope *first = &scopes->scopes[before], *last = &scopes->scopes[after];
        if (first->call == last->call && may_call(methods, scopes, first, last->bci))
            return (struct leaf){
                .scope = before, .is_inferred = true, .has_no_line = first->bci != last->bci};
    }
    return (struct leaf){.scope = NO_SCOPE, .is_inferred = true};
}

struct leaf leaf_call_choose(struct methods *methods, struct blob *nmethod, uint64_t return_address)
{
    const struct flow_graph *graph = flow_graph_of(methods->vm, nmethod);
    uint32_t offset = (uint32_t)(return_address - nmethod->code_start);

    if (!graph)
        return (struct leaf){.scope = NO_SCOPE, .is_inferred = true};
    uint32_t before = nearest_scope(graph, offset, BEHIND);
    uint32_t recorded =
        nmethod->is_precise ? confirmed_record(methods, &nmethod->scopes, offset, before) : NO_SCOPE;
    if (recorded != NO_SCOPE)
        return (struct leaf){.scope = recorded};
    return common_caller(methods, &nmethod->scopes, before, nearest_scope(graph, offset, AHEAD));
}
