/* Nearly everywhere in the interpreter, fp points at a whole frame. The exceptions are method entries, before
 * the frame is filled in, and returns, exceptions and OSR, after it is popped. */
#include "base/text.h"
#include "unwind/site.h"

/* What the code before the pc, in the same codelet, has left in fp. */
static bool has_own_frame(struct site_draft *draft, const struct stub *codelet, bool is_entry)
{
    const struct arch *arch = draft->arch;
    struct instruction instruction;
    bool has_frame = !is_entry;
    const uint8_t *code;
    size_t size;

    /* Zeros pad the codelet's header up to its code. */
    uint64_t address = codelet->start;
    while ((code = draft_fetch(draft, address, &size)) && size >= 4 && memcmp(code, "\0\0\0", 4) == 0)
        address += 4;
    for (; address < draft->pc && (code = draft_fetch(draft, address, &size)) &&
           arch->decode(code, size, address, &instruction);
         address += instruction.length) {
        for (const struct effect *effect = instruction.effects;
             effect < instruction.effects + instruction.effect_count; effect++)
            if (effect->to == arch->fp && effect->kind != EFFECT_STORE)
                has_frame = effect->kind == EFFECT_MOVE;
        bool ends_run = instruction.flow == FLOW_JUMP || instruction.flow >= FLOW_INDIRECT_JUMP;
        has_frame |= ends_run && !is_entry;
    }
    return has_frame;
}

static struct expression slot(struct expression fp, int index)
{
    return expression_plus(fp, 8 * (int64_t)index);
}

/* The frame at `fp` is whole unless the path has yet to fill in the slots that identify it. */
static bool accept_frame(struct site_draft *draft, const struct trace_state *state, struct expression fp,
                         bool is_entry)
{
    const struct interpreter_slots *slots = &draft->jvm->slots;
    struct rule_builder rule = {0};

    if (!is_entry || !(trace_has_stored(state, slot(fp, slots->method)) ||
                       trace_has_stored(state, slot(fp, slots->pool_cache)) ||
                       trace_has_stored(state, slot(fp, slots->locals)) ||
                       trace_has_stored(state, slot(fp, slots->sender_sp)) ||
                       trace_has_stored(state, slot(fp, slots->bcp)))) {
        draft->site->kind = SITE_INTERPRETED;
        draft->details.value = fp;
        return expression_is_known(fp);
    }

    draft->site->kind = SITE_INTERPRETER_ENTRY;
    draft->details.value = trace_load(state, slot(fp, slots->method));
    rule_assign(&rule, REGISTER_PC, trace_load(state, slot(fp, 1)));
    rule_assign(&rule, draft->arch->fp, trace_load(state, fp));
    rule_assign(&rule, draft->arch->sp, trace_load(state, slot(fp, slots->sender_sp)));
    if (!rule_assigns(&rule, REGISTER_PC) || !expression_is_known(draft->details.value))
        return false;
    draft_add_rule(draft, &rule);
    return true;
}

static bool accept_exit(void *context, const struct trace_exit *exit)
{
    struct site_draft *draft = context;
    const struct stub *codelet = stubs_find_codelet(&draft->jvm->stubs, draft->pc - !draft->is_top);
    bool is_entry = text_starts_with(names_get_string(draft->names, codelet->name), "method entry point");
    struct expression fp = exit->state->registers[draft->arch->fp];

    /* The dispatch of the next bytecode */
    if (trace_exit_is_table_jump(exit))
        return accept_frame(draft, exit->state, fp, is_entry);
    /* A path that pops the frame */
    if (expression_equals(fp, expression_load(expression_of(draft->arch->fp))))
        return accept_frame(draft, exit->state, expression_of(draft->arch->fp), is_entry);
    if (!expression_equals(fp, expression_of(draft->arch->fp)) && !is_entry)
        return false;
    /* Small routines that the interpreter calls return with `ret`; the interpreter's own frames never do,
     * unless they were popped. */
    if (exit->instruction->flow != FLOW_RETURN && has_own_frame(draft, codelet, is_entry))
        return accept_frame(draft, exit->state, expression_of(draft->arch->fp), is_entry);

    draft->site->kind = SITE_BY_RULE;
    return draft_add_exit_rules(draft, exit);
}

bool site_resolve_interpreter(struct site_draft *draft, struct blob *blob)
{
    if (!stubs_find_codelet(&draft->jvm->stubs, draft->pc - !draft->is_top))
        return false;
    draft_set_code(draft, blob->code_start, blob->code_end, (struct region){0});
    if (!draft_trace(draft, NULL, accept_exit)) {
        /* Code with no way out, such as a call that throws, runs on a whole frame. */
        draft->site->kind = SITE_INTERPRETED;
        draft->details.value = expression_of(draft->arch->fp);
    }
    draft->site->is_java_return = !draft->is_top && draft->site->kind == SITE_INTERPRETED;
    return true;
}
