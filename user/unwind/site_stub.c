#include "unwind/site.h"

static struct expression anchor_sp_address(const struct site_draft *draft)
{
    const struct layout *layout = &draft->jvm->vm.layout;
    return expression_plus(expression_of(draft->arch->java_thread),
                           (int64_t)(layout->thread_anchor.offset + layout->anchor_sp.offset));
}

static inline bool stores_anchor_sp(const struct site_draft *draft, const struct instruction *instruction)
{
    const struct effect *effect = instruction->effects;

    return instruction->effect_count == 1 && effect->kind == EFFECT_STORE &&
           expression_equals(expression_plus(expression_of(effect->to), effect->offset),
                             anchor_sp_address(draft));
}

/* A stub stores its sp in the thread's anchor before it calls the VM, and clears the anchor afterwards. At
 * the call and at the clearing its frame is filled in, at its stated size. */
static bool is_around_vm_call(void *context, uint64_t address, const struct instruction *instruction)
{
    const struct site_draft *draft = context;

    (void)address;
    return draft->site->blob->frame_size &&
           (instruction->flow == FLOW_CALL || stores_anchor_sp(draft, instruction));
}

static bool accept_whole_frame(struct site_draft *draft, const struct trace_exit *exit)
{
    const struct trace_state *state = exit->state;
    struct expression sp = state->registers[draft->arch->sp],
                      anchored = trace_load(state, anchor_sp_address(draft));
    struct rule_builder rule;

    if (exit->instruction->flow != FLOW_CALL ? expression_equals(anchored, sp)
                                             : !trace_has_stored(state, anchor_sp_address(draft)))
        return false;
    struct expression end =
        expression_plus(exit->instruction->flow == FLOW_CALL ? anchored : sp, draft->site->blob->frame_size);
    /* Some stubs write their own return address on the way, through fp. */
    struct expression link = expression_plus(state->registers[draft->arch->fp], 8);
    if (!trace_rule_frame(state, trace_has_stored(state, link) ? expression_plus(link, 8) : end, &rule))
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

    if (flow == FLOW_NEXT || flow == FLOW_CALL)
        return accept_whole_frame(draft, exit);
    if (kind == BLOB_ADAPTERS && flow == FLOW_INDIRECT_JUMP)
        return accept_adapter_exit(draft, exit->state);
    draft_add_exit_rules(draft, exit);
    /* C1's stubs that throw hand their whole frame on to the next stub. */
    struct rule_builder rule;
    uint32_t frame_size = draft->site->blob->frame_size;
    if (flow == FLOW_JUMP && frame_size &&
        trace_rule_frame(exit->state, expression_plus(exit->state->registers[draft->arch->sp], frame_size),
                         &rule))
        draft_add_rule(draft, &rule);
    return draft->details.rule_count;
}

static inline bool java_can_return_to(const struct blob *blob)
{
    return blob->kind == BLOB_UPCALL || blob->kind == BLOB_CONTINUATION_STUBS;
}

bool site_resolve_stub(struct site_draft *draft, struct blob *blob)
{
    struct site *site = draft->site;
    bool is_call_stub = !draft->is_top && draft->pc == draft->jvm->call_stub_return;
    const char *name =
        is_call_stub ? "call_stub" : stubs_name(&draft->jvm->stubs, blob, draft->pc - !draft->is_top);

    vector_push(&draft->frames, names_plain_frame(draft->names, FRAME_STUB, name));
    site->frame_size = blob->frame_size;
    site->is_java_return = is_call_stub || (!draft->is_top && java_can_return_to(blob));
    if (blob->kind == BLOB_CONTINUATION_STUBS) {
        site->kind = SITE_CONTINUATION_STUB;
        return true;
    }

    site->kind = is_call_stub ? SITE_CALL_STUB : SITE_BY_RULE;
    draft_set_code(draft, blob->code_start, blob->code_end, (struct region){0});
    draft_trace(draft, is_around_vm_call, accept_exit);
    return true;
}
