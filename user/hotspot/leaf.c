#include "hotspot/leaf.h"

#include "hotspot/leaf_model.h"

/* A call is reported if it is active with this probability. A lower one invents more frames and a higher one
 * misses more; the error in inclusive time is least here. */
static const float LIKELY = 0.45F;

static uint32_t infer_scope(struct methods *methods, struct blob *nmethod, uint32_t offset)
{
    struct evidence evidence;
    float active[MAX_CANDIDATES];
    unsigned chosen = 0;

    leaf_evidence_gather(methods, nmethod, offset, &evidence);
    if (evidence.count < 2)
        return evidence.count ? evidence.candidates[0].scope : NO_SCOPE;
    leaf_model_weigh(&evidence, active);
    for (unsigned i = evidence.count - 1; i; i--)
        active[evidence.candidates[i].caller] += active[i];

    /* Callers come before their callees. Two callees can both be likely, and then the likelier wins. */
    for (unsigned best = 0;; chosen = best) {
        for (unsigned i = chosen + 1; i < evidence.count; i++)
            if (evidence.candidates[i].caller == chosen && active[i] >= (best == chosen ? LIKELY : active[best]))
                best = i;
        if (best == chosen)
            return evidence.candidates[chosen].scope;
    }
}

struct leaf leaf_choose(struct methods *methods, struct blob *nmethod, uint64_t pc)
{
    const struct scopes *scopes = &nmethod->scopes;
    uint32_t offset = (uint32_t)(pc - nmethod->code_start), next = scopes_search(scopes, offset);
    const struct scope_record *record = next < scopes->record_count ? &scopes->records[next] : NULL;

    /* A record between safepoints describes the instructions that lead up to it. */
    if (nmethod->is_precise || (record && record->offset == offset))
        return (struct leaf){.scope = record ? record->scope : NO_SCOPE};
    return (struct leaf){.scope = infer_scope(methods, nmethod, offset), .is_inferred = true};
}
