#include "hotspot/flow_graph.h"
#include "hotspot/leaf_call.h"
#include "hotspot/safepoints.h"
#include "unwind/site.h"

static bool add_own_frame(struct site_draft *draft, const struct blob *blob)
{
    const struct method *method = methods_find(&draft->jvm->methods, blob->identity.method);

    if (method)
        vector_push(&draft->frames, names_frame(draft->names, method->function, blob->frame_kind, 0));
    return method;
}

static bool add_frames(struct site_draft *draft, const struct blob *blob, struct leaf leaf)
{
    const struct scopes *scopes = &blob->scopes;

    if (leaf.scope == NO_SCOPE)
        return add_own_frame(draft, blob);
    const struct method *callee =
        leaf.callee.method ? methods_find(&draft->jvm->methods, leaf.callee.method) : NULL;
    if (callee)
        vector_push(&draft->frames, names_inferred_frame(draft->names, callee->function,
                                                         method_line(callee, leaf.callee.bci)));
    for (uint32_t index = leaf.scope; index != NO_SCOPE; index = scopes->scopes[index].caller) {
        const struct scope *scope = &scopes->scopes[index];
        const struct method *method = methods_find(&draft->jvm->methods, scopes->methods[scope->method]);
        if (!method)
            return false;
        uint16_t line =
            index == leaf.scope && leaf.has_no_line
                ? 0
                : method_line(method, index == leaf.scope && callee ? leaf.callee.call_bci : scope->bci);
        vector_push(&draft->frames, scope->caller == NO_SCOPE
                                        ? names_frame(draft->names, method->function, blob->frame_kind, line)
                                    : leaf.is_inferred
                                        ? names_inferred_frame(draft->names, method->function, line)
                                        : names_frame(draft->names, method->function, FRAME_INLINED, line));
    }
    return true;
}

/* The frame is complete wherever the JVM has recorded a safepoint: after a call, or at a poll. */
static bool is_safepoint(const struct blob *blob, uint64_t address, const struct instruction *instruction)
{
    uint64_t pc = instruction->is_poll ? address : address + instruction->length;

    return (instruction->flow == FLOW_CALL || instruction->is_poll) &&
           scopes_at(&blob->scopes, (uint32_t)(pc - blob->code_start)) != NO_SCOPE;
}

/* A jump or a call that the JVM is patching, or has not resolved yet, has itself as its target. */
static bool is_unpatched_jump(uint64_t address, const struct instruction *instruction)
{
    return instruction->flow == FLOW_JUMP && instruction->target == address;
}

/* A check that can fail needs the complete frame too, and the next one is much nearer than the next
 * safepoint. */
static bool is_check(const struct blob *blob, uint64_t address, const struct instruction *instruction)
{
    return instruction->flow == FLOW_BRANCH && blob->flow_graph &&
           flow_graph_has_trap_at(blob->flow_graph, (uint32_t)(address - blob->code_start));
}

static bool is_landmark(void *context, uint64_t address, const struct instruction *instruction)
{
    const struct blob *blob = ((struct site_draft *)context)->site->blob;
    return is_safepoint(blob, address, instruction) || is_unpatched_jump(address, instruction) ||
           is_check(blob, address, instruction);
}

static bool has_complete_frame(const struct blob *blob, const struct trace_exit *exit)
{
    /* At the entry and in the stubs, an unpatched jump will lead out of the method. */
    if (is_unpatched_jump(exit->address, exit->instruction))
        return exit->address >= blob->frame_complete && exit->address < blob->stubs;
    return exit->instruction->flow == FLOW_CALL || exit->instruction->flow == FLOW_BRANCH ||
           exit->instruction->is_poll || trace_exit_is_table_jump(exit);
}

/* Whether a rule only says what the frame size says. */
static bool is_fixed_frame(const struct arch *arch, const struct rule_builder *rule, uint32_t frame_size)
{
    struct expression end = expression_plus(expression_of(arch->sp), frame_size);
    int matches = 0;

    for (const struct assignment *each = rule->assignments; each < rule->assignments + rule->count; each++) {
        if (each->to == arch->sp)
            matches += expression_equals(each->value, end);
        else if (each->to == arch->fp || each->to == REGISTER_PC)
            matches += expression_equals(
                each->value, expression_load(expression_plus(end, each->to == arch->fp ? -16 : -8)));
    }
    return matches == 3;
}

static bool accept_exit(void *context, const struct trace_exit *exit)
{
    struct site_draft *draft = context;
    const struct blob *blob = draft->site->blob;
    const struct instruction *instruction = exit->instruction;
    struct expression sp = exit->state->registers[draft->arch->sp];
    struct rule_builder rule;

    if (has_complete_frame(blob, exit) && blob->kind == BLOB_NMETHOD) {
        if (!trace_rule_frame(exit->state, expression_plus(sp, blob->frame_size), &rule))
            return false;
    } else if (instruction->flow == FLOW_RETURN) {
        if (!trace_rule_return(exit, &rule))
            return false;
    } else {
        return draft_add_exit_rules(draft, exit);
    }

    if (is_fixed_frame(draft->arch, &rule, blob->frame_size))
        draft->site->kind = SITE_FIXED_FRAME;
    else
        draft_add_rule(draft, &rule);
    return true;
}

static void trace(struct site_draft *draft, struct blob *blob)
{
    const uint8_t *code = blob_code(&draft->jvm->vm, blob);

    draft->site->kind = SITE_BY_RULE;
    draft_set_code(draft, blob->code_start, blob->code_end,
                   (struct region){blob->code_start, code ? blob->code_end - blob->code_start : 0, code});
    /* Only a loop without polls has no way out, and its frame is complete. */
    if (!draft_trace(draft, is_landmark, accept_exit) && code && draft->pc >= blob->frame_complete &&
        blob->frame_size)
        draft->site->kind = SITE_FIXED_FRAME;
}

/* From JDK 26 the deoptimization handler's entry is its last instruction, which jumps back to its start. */
static bool is_in_handlers(struct site_draft *draft, struct blob *blob)
{
    uint64_t entry = blob->deopt_handlers[0];
    struct instruction jump;

    if (draft->pc >= blob->handlers || draft->pc < blob->stubs || !blob_holds(blob, entry))
        return draft->pc >= blob->handlers;
    const uint8_t *code = blob_code(&draft->jvm->vm, blob);
    return code &&
           draft->arch->decode(code + (entry - blob->code_start), blob->code_end - entry, entry, &jump) &&
           jump.flow == FLOW_JUMP && jump.target >= blob->stubs && jump.target <= draft->pc;
}

/* On its way to the deoptimization blob the handler makes a return address, which x86-64 pushes. */
static uint32_t pushed_by_deopt_handler(struct site_draft *draft, struct blob *blob)
{
    const uint8_t *code = blob_code(&draft->jvm->vm, blob);
    uint64_t address = blob->deopt_handlers[blob->deopt_handlers[1] > blob->deopt_handlers[0] &&
                                            blob->deopt_handlers[1] <= draft->pc];
    struct instruction instruction;
    uint32_t pushed = 0;

    for (; code && blob_holds(blob, address) && address < draft->pc &&
           draft->arch->decode(code + (address - blob->code_start), blob->code_end - address, address,
                               &instruction);
         address += instruction.length)
        pushed = instruction.flow == FLOW_NEXT
                     ? pushed - (uint32_t)instruction_added_to(&instruction, draft->arch->sp)
                     : 0;
    return pushed;
}

static bool resolve_native_wrapper(struct site_draft *draft, struct blob *blob)
{
    if (!add_own_frame(draft, blob))
        return false;
    trace(draft, blob);
    if (!draft->is_top && blob->identity.method == draft->jvm->continuations.enter_special) {
        draft->site->kind = SITE_CONTINUATION_ENTRY;
        draft->site->is_java_return = true;
    }
    return true;
}

/* Without a complete frame the pc is in the prologue or the epilogue, where nothing is inlined. */
static inline bool is_in_prologue_or_epilogue(const struct site *site, const struct blob *blob, uint64_t pc)
{
    return site->kind != SITE_FIXED_FRAME || (!blob->is_precise && pc < blob->frame_complete);
}

static inline bool is_deopt_handler(const struct blob *blob, uint64_t pc)
{
    return pc == blob->deopt_handlers[0] || pc == blob->deopt_handlers[1];
}

bool site_resolve_method(struct site_draft *draft, struct blob *blob)
{
    struct site *site = draft->site;
    uint64_t pc = draft->pc;

    site->frame_size = blob->frame_size;
    if (blob->kind == BLOB_NATIVE_WRAPPER)
        return resolve_native_wrapper(draft, blob);

    if (!draft->is_top && is_deopt_handler(blob, pc)) {
        site->kind = SITE_DEOPT_HANDLER;
        site->is_java_return = true;
        return true;
    }

    uint32_t scope = draft->is_top
                         ? NO_SCOPE
                         : scopes_at(safepoints_of(&draft->jvm->vm, blob), (uint32_t)(pc - blob->code_start));
    if (scope != NO_SCOPE) {
        site->kind = SITE_FIXED_FRAME;
        site->is_java_return = true;
        return add_frames(draft, blob, (struct leaf){.scope = scope});
    }

    /* The exception and deoptimization handlers run on the method's frame, and hand it over as it is. */
    if (is_in_handlers(draft, blob)) {
        site->kind = SITE_FIXED_FRAME;
        site->frame_size += pushed_by_deopt_handler(draft, blob);
        return add_own_frame(draft, blob);
    }

    if (!blob->is_precise && pc >= blob->frame_complete)
        flow_graph_of(&draft->jvm->vm, blob);
    trace(draft, blob);
    /* The stubs between the code and the handlers forward this method's calls. The method is already their
     * caller, so they add no frame. */
    if (pc >= blob->stubs)
        return true;
    if (draft->is_top && is_in_prologue_or_epilogue(site, blob, pc))
        return add_own_frame(draft, blob);

    struct leaf leaf = (draft->is_top ? leaf_choose : leaf_call_choose)(&draft->jvm->methods, blob, pc);
    site->is_coarse = leaf.is_inferred && !blob->is_precise;
    if (add_frames(draft, blob, leaf))
        return true;
    /* A guess whose methods cannot be read is no reason to break the stack. */
    draft->frames.count = 0;
    return leaf.is_inferred && add_own_frame(draft, blob);
}
