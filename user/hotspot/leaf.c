#include "hotspot/leaf.h"

#include "hotspot/call_targets.h"
#include "hotspot/leaf_model.h"

/* A call is reported if it is active with this probability. A lower one invents more frames and a higher one
 * misses more; the error in inclusive time is least about here. One without a record must also pass a look at
 * its bytecode. */
static const float LIKELY = 0.45F, LIKELY_UNRECORDED = 0.3F;

/* The innermost candidate with a record that is likely to be active. Callers come before their callees. */
static unsigned choose_recorded(const struct evidence *evidence, const float *probabilities)
{
    const struct candidate *candidates = evidence->candidates;
    float active[MAX_CANDIDATES];

    memcpy(active, probabilities, evidence->count * sizeof(*active));
    for (unsigned i = evidence->count - 1; i; i--)
        if (candidates[i].caller != NO_CANDIDATE)
            active[candidates[i].caller] += active[i];
    for (unsigned chosen = 0, best = 0;; chosen = best) {
        for (unsigned i = chosen + 1; i < evidence->count; i++)
            if (candidates[i].caller == chosen && candidates[i].call_bci == NO_BCI &&
                active[i] >= (best == chosen ? LIKELY : active[best]))
                best = i;
        if (best == chosen)
            return chosen;
    }
}

/* The callee must be small, and have a bytecode that the sampled instruction can come from. */
static struct unrecorded_call resolve_call(struct methods *methods, uint64_t caller_address, int32_t call_bci,
                                           unsigned sources)
{
    enum { LARGEST = 70 };
    struct method *method = methods_find(methods, caller_address);

    if (!method || (uint32_t)call_bci >= method->bytecode_size || !bytecodes_kinds(methods->vm, method))
        return (struct unrecorded_call){0};
    uint64_t address = call_targets_find(methods->vm, method, (uint32_t)call_bci);
    method = address ? methods_find(methods, address) : NULL;
    if (!method || method->bytecode_size > LARGEST)
        return (struct unrecorded_call){0};

    const uint8_t *kinds = bytecodes_kinds(methods->vm, method);
    unsigned wanted = sources ? sources : ~(BYTECODE_CALLS | 1U << BYTECODE_OTHER);
    for (uint32_t bci = 0; bci < method->bytecode_size; bci++)
        if (wanted >> kinds[bci] & 1)
            return (struct unrecorded_call){address, call_bci, (int32_t)bci};
    return (struct unrecorded_call){0};
}

static struct leaf infer(struct methods *methods, struct blob *nmethod, uint32_t offset)
{
    const struct scopes *scopes = &nmethod->scopes;
    struct leaf leaf = {.scope = NO_SCOPE, .is_inferred = true};
    float probabilities[MAX_CANDIDATES], best = LIKELY_UNRECORDED;
    struct evidence evidence;

    leaf_evidence_gather(methods, nmethod, offset, &evidence);
    if (!evidence.count)
        return leaf;
    leaf_model_weigh(&evidence, probabilities);
    unsigned chosen = choose_recorded(&evidence, probabilities);
    leaf.scope = evidence.candidates[chosen].scope;

    for (unsigned i = chosen + 1; i < evidence.count; i++) {
        const struct candidate *candidate = &evidence.candidates[i];
        if (candidate->caller != chosen || candidate->call_bci == NO_BCI || probabilities[i] < best)
            continue;
        struct unrecorded_call callee =
            resolve_call(methods, scopes->methods[scopes->scopes[leaf.scope].method], candidate->call_bci,
                         evidence.sources);
        if (callee.method) {
            leaf.callee = callee;
            best = probabilities[i];
        }
    }
    return leaf;
}

struct leaf leaf_choose(struct methods *methods, struct blob *nmethod, uint64_t pc)
{
    const struct scopes *scopes = &nmethod->scopes;
    uint32_t offset = (uint32_t)(pc - nmethod->code_start), next = scopes_search(scopes, offset);
    const struct scope_record *record = next < scopes->record_count ? &scopes->records[next] : NULL;

    /* A record between safepoints describes the instructions that lead up to it. */
    if (nmethod->is_precise || (record && record->offset == offset))
        return (struct leaf){.scope = record ? record->scope : NO_SCOPE};
    return infer(methods, nmethod, offset);
}
