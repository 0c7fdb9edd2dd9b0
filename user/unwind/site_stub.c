#include "unwind/site.h"

/* After a call into the VM a stub clears the thread's anchor. Its frame is then filled in, at its stated
 * size. */
static bool touches_anchor(void *context, uint64_t address, const struct instruction *instruction)
{
    const struct site_draft *draft = context;
    const struct layout *layout = &draft->jvm->vm.layout;
    const struct effect *effect = instruction->effects;

    (void)address;
    return draft->site->blob->frame_size && instruction->effect_count == 1 && effect->kind == EFFECT_STORE &&
           effect->to == draft->arch->java_thread &&
           (uint64_t)effect->offset == layout->thread_anchor.offset + layout->anchor_sp.offset;
}

static bool accept_whole_frame(struct site_draft *draft, const struct trace_exit *exit)
{
    const struct trace_state *state = exit->state;
    struct expression sp = state->registers[draft->arch->sp];
    unsigned stored = exit->instruction->effects[0].from;
    bool sets_anchor = stored != REGISTER_NONE && expression_equals(state->registers[stored], sp);
    struct rule_builder rule;

    /* Some stubs write their own return address on the way, through fp. */
    struct expression link = expression_plus(state->registers[draft->arch->fp], 8);
    struct expression end = trace_has_stored(state, link)
                                ? expression_plus(link, 8)
                                : expression_plus(sp, draft->site->blob->frame_size);

    if (sets_anchor || !trace_rule_frame(state, end, &rule))
        return false;
    draft_add_rule(draft, &rule);
    return true;
}

/* An adapter calls on with more on the stack than it came with. On the way into the interpreter it passes the
 * caller's sp in a register; on the way out of it the caller is found through fp, whatever sp is. */
static bool accept_adapter_exit(struct site_draft *draft, const struct trace_state *state)
{
    const struct arch *arch = draft->arch;
    struct expression pc = trace_return_address(state);
    struct rule_builder rule;

    if (trace_rule_resume(state, pc, state->registers[arch->sender_sp_register(draft->jvm->vm.layout.jdk)],
                          &rule))
        draft_add_rule(draft, &rule);
    if (trace_rule_resume(state, pc, expression_of(arch->sp), &rule))
        draft_add_rule(draft, &rule);
    draft->site->is_guess = true;
    return draft->details.rule_count;
}

static bool accept_exit(void *context, const struct trace_exit *exit)
{
    struct site_draft *draft = context;
    enum blob_kind kind = draft->site->blob->kind;
    enum flow flow = exit->instruction->flow;

    if (flow == FLOW_NEXT)
        return accept_whole_frame(draft, exit);
    if (kind == BLOB_ADAPTERS && flow == FLOW_INDIRECT_JUMP)
        return accept_adapter_exit(draft, exit->state);
    return draft_add_exit_rules(draft, exit);
}

bool site_resolve_stub(struct site_draft *draft, struct blob *blob)
{
    struct site *site = draft->site;
    bool is_call_stub = !draft->is_top && draft->pc == draft->jvm->call_stub_return;
    const char *name =
        is_call_stub ? "call_stub" : stubs_name(&draft->jvm->stubs, blob, draft->pc - !draft->is_top);

    vector_push(&draft->frames, names_plain_frame(draft->names, FRAME_STUB, name));
    site->frame_size = blob->frame_size;
    site->is_java_return =
        is_call_stub ||
        (!draft->is_top && (blob->kind == BLOB_UPCALL || blob->kind == BLOB_CONTINUATION_STUBS));
    if (blob->kind == BLOB_CONTINUATION_STUBS) {
        site->kind = SITE_CONTINUATION_STUB;
        return true;
    }

    site->kind = is_call_stub ? SITE_CALL_STUB : SITE_BY_RULE;
    draft_set_code(draft, blob->code_start, blob->code_end, (struct region){0});
    draft_trace(draft, touches_anchor, accept_exit);
    return true;
}
