#include "tests/tools/hidden_records.h"

#include "hotspot/safepoints.h"

/* Callers come before their callees, and still do afterwards. */
static void drop_unused_scopes(struct scopes *scopes)
{
    uint32_t *renumbered = alloc_zeroed(scopes->scope_count, sizeof(*renumbered)), kept = 0;

    for (uint32_t i = 0; i < scopes->record_count; i++)
        for (uint32_t scope = scopes->records[i].scope; scope != NO_SCOPE;
             scope = scopes->scopes[scope].caller)
            renumbered[scope] = 1;
    for (uint32_t i = 0; i < scopes->scope_count; i++) {
        struct scope scope = scopes->scopes[i];
        if (!renumbered[i])
            continue;
        scope.caller = scope.caller == NO_SCOPE ? NO_SCOPE : renumbered[scope.caller];
        scopes->scopes[renumbered[i] = kept++] = scope;
    }
    for (uint32_t i = 0; i < scopes->record_count; i++)
        scopes->records[i].scope = renumbered[scopes->records[i].scope];
    scopes->scope_count = kept;
    free(renumbered);
}

bool hide_records(const struct vm *vm, struct blob *nmethod)
{
    const struct scopes *safepoints = safepoints_of(vm, nmethod);
    struct scopes *scopes = &nmethod->scopes;

    if (safepoints->record_count > scopes->oop_map_count)
        return false;
    memmove(scopes->records, safepoints->records, safepoints->record_count * sizeof(*scopes->records));
    scopes->record_count = safepoints->record_count;
    drop_unused_scopes(scopes);
    nmethod->is_precise = false;
    return true;
}
