#include "tests/tools/leaf_examples.h"

#include <stdio.h>

static uint32_t true_scope(const struct blob *full, uint64_t pc)
{
    uint32_t index = scopes_search(&full->scopes, (uint32_t)(pc - full->code_start));
    return index < full->scopes.record_count ? full->scopes.records[index].scope : NO_SCOPE;
}

/* C2 gives the scope of the last call that it inlined late to every instruction that it makes afterwards. So
 * one call, which by itself is a few instructions, turns up all over the nmethod. */
bool has_leftover_scope(struct methods *methods, const struct blob *full, const struct blob *hidden,
                        uint64_t pc)
{
    enum { FEWEST_RECORDS = 6, SHARE_OF_RECORDS = 8 };
    const struct scopes *scopes = &full->scopes;
    uint32_t index = true_scope(full, pc), count = 0;

    if (index == NO_SCOPE || full->frame_kind == FRAME_C1)
        return false;
    const struct scope *scope = &scopes->scopes[index];
    struct method *method = methods_find(methods, scopes->methods[scope->method]);
    if (!method || (uint32_t)scope->bci >= method->bytecode_size)
        return false;
    uint8_t kind = bytecodes_kinds(methods->vm, method)[scope->bci];
    if (!(BYTECODE_CALLS >> kind & 1))
        return false;

    for (const struct scope_record *record = scopes->records; record < scopes->records + scopes->record_count;
         record++) {
        const struct scope *other = &scopes->scopes[record->scope];
        count += other->call == scope->call && other->bci == scope->bci &&
                 scopes_at(&hidden->scopes, record->offset) == NO_SCOPE;
    }
    return count >= FEWEST_RECORDS &&
           count * SHARE_OF_RECORDS > scopes->record_count - hidden->scopes.record_count;
}

/* If the true leaf is no candidate, the best answer is its innermost caller that is one. */
static unsigned find_answer(const struct evidence *evidence, const struct blob *full,
                            const struct blob *hidden, uint64_t pc)
{
    bool is_in_callee = false;

    for (uint32_t index = true_scope(full, pc); index != NO_SCOPE; is_in_callee = true) {
        const struct scope *scope = &full->scopes.scopes[index];
        /* Calls without a record come last. */
        for (unsigned i = evidence->count; i--;) {
            const struct candidate *candidate = &evidence->candidates[i];
            if (hidden->scopes.scopes[candidate->scope].call == scope->call &&
                (candidate->call_bci == NO_BCI || (is_in_callee && candidate->call_bci == scope->bci)))
                return i;
        }
        index = scope->caller;
    }
    return 0;
}

static void print_features(const char *before, const struct features *features)
{
    printf("%s[", before);
    for (unsigned i = 0; i < features->count; i++)
        printf("%s%u", i ? "," : "", features->numbers[i]);
    putchar(']');
}

void print_example(struct methods *methods, const struct blob *full, struct blob *hidden, uint64_t pc)
{
    struct evidence evidence;

    leaf_evidence_gather(methods, hidden, (uint32_t)(pc - hidden->code_start), &evidence);
    if (evidence.count < 2)
        return;
    printf(",\"example\":{\"features\":%zu,\"answer\":%u", sizeof(struct feature_space),
           find_answer(&evidence, full, hidden, pc));
    print_features(",\"shared\":", &evidence.shared);
    for (unsigned i = 0; i < evidence.count; i++)
        print_features(i ? "," : ",\"candidates\":[", &evidence.candidates[i].features);
    printf("]}");
}
