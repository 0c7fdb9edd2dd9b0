/* Nearly everywhere in the interpreter, fp points at a whole frame. The exceptions are method entries, before
 * the frame is filled in, and returns, exceptions and OSR, after it is popped. */
#include "unwind/site.h"

struct codelet_scan {
    bool has_frame, has_had_frame;
    bool is_building; /* fp has just been set, and sp has only moved by constants since */
    int32_t fp_above_sp;
    uint64_t frameless_target; /* of the last branch that was taken without a frame */
    /* A collector's barrier may come between the slots. A branch skips it, and its paths leave sp as it
     * was. */
    uint64_t barrier_end;
};

/* A branch while the frame's slots are still being pushed is taken to skip a collector's barrier. */
static inline bool is_branch_over_barrier(const struct codelet_scan *scan, const struct jvm *jvm,
                                          const struct instruction *instruction)
{
    return scan->is_building && instruction->flow == FLOW_BRANCH && scan->fp_above_sp < -8 * jvm->slots.bcp;
}

static void scan_instruction(struct codelet_scan *scan, const struct jvm *jvm,
                             const struct instruction *instruction, uint64_t next, bool is_entry)
{
    const struct arch *arch = jvm->vm.arch;

    for (const struct effect *effect = instruction->effects;
         effect < instruction->effects + instruction->effect_count; effect++) {
        bool is_from_sp = effect->kind == EFFECT_MOVE && effect->from == arch->sp;
        if (effect->kind == EFFECT_STORE)
            continue;
        if (effect->to == arch->fp) {
            bool is_set = effect->kind == EFFECT_MOVE;
            *scan = (struct codelet_scan){
                is_set, scan->has_had_frame || is_set, is_entry && is_from_sp, effect->offset, 0, 0};
        }
        if (effect->to == arch->sp) {
            scan->is_building &= is_from_sp;
            scan->fp_above_sp -= scan->is_building ? effect->offset : 0;
        }
    }
    bool goes_on = instruction->flow == FLOW_NEXT || instruction->flow == FLOW_BRANCH;
    if (is_branch_over_barrier(scan, jvm, instruction) && instruction->target > scan->barrier_end)
        scan->barrier_end = instruction->target;
    scan->is_building &=
        (goes_on || next <= scan->barrier_end) && !(instruction->clobbered & REGISTER_BIT(arch->sp));
    if (!scan->has_frame && instruction->flow == FLOW_BRANCH)
        scan->frameless_target = instruction->target;
    /* Code that follows a jump is reached from elsewhere. Once there has been a frame, that is from a
     * frame. */
    scan->has_frame |=
        !goes_on && instruction->flow != FLOW_CALL && scan->has_had_frame && next != scan->frameless_target;
}

/* Reads the codelet from its start, for what has become of fp by the pc. */
static void scan_codelet(struct site_draft *draft, const struct stub *codelet)
{
    bool is_entry = strstr(names_get_string(draft->names, codelet->name), "method entry point");
    struct codelet_scan scan = {.has_frame = !is_entry, .has_had_frame = !is_entry};
    struct instruction instruction;
    uint64_t address = codelet->start;
    const uint8_t *code;
    size_t size;

    /* Zeros pad the codelet's header up to its code. */
    while ((code = draft_fetch(draft, address, &size)) && size >= 4 && memcmp(code, "\0\0\0", 4) == 0)
        address += 4;
    for (; address < draft->pc && (code = draft_fetch(draft, address, &size)) &&
           draft->arch->decode(code, size, address, &instruction);
         address += instruction.length)
        scan_instruction(&scan, draft->jvm, &instruction, address + instruction.length, is_entry);
    draft->codelet = (struct codelet_state){is_entry, scan.has_frame, expression_of(draft->arch->fp)};
    if (scan.is_building)
        draft->codelet.fp = expression_plus(expression_of(draft->arch->sp), scan.fp_above_sp);
}

static struct expression slot(struct expression fp, int index)
{
    return expression_plus(fp, 8 * (int64_t)index);
}

static bool has_slots_to_fill(const struct interpreter_slots *slots, const struct trace_state *state,
                              struct expression fp)
{
    const int checked[] = {slots->sender_sp, slots->method, slots->pool_cache, slots->locals, slots->bcp};

    for (size_t i = 0; i < ARRAY_LENGTH(checked); i++)
        if (trace_has_stored(state, slot(fp, checked[i])))
            return true;
    return false;
}

static bool accept_frame(struct site_draft *draft, const struct trace_state *state, struct expression fp)
{
    const struct interpreter_slots *slots = &draft->jvm->slots;
    struct rule_builder rule = {0};

    if (!draft->codelet.is_entry || !has_slots_to_fill(slots, state, fp)) {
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
    const struct trace_state *state = exit->state;
    struct expression fp = state->registers[draft->arch->fp];

    /* The dispatch of the next bytecode */
    if (trace_exit_is_table_jump(exit))
        return accept_frame(draft, state, fp);
    /* A path that pops the frame */
    if (expression_equals(fp, expression_load(draft->codelet.fp)))
        return accept_frame(draft, state, draft->codelet.fp);
    /* A path that builds it, and then throws */
    if (!expression_equals(fp, draft->codelet.fp))
        return draft->codelet.is_entry && accept_frame(draft, state, fp);
    /* A call or a throw. Only the small routines that the interpreter calls get to a `ret` with fp as it
     * is. */
    if (exit->instruction->flow != FLOW_RETURN && draft->codelet.has_frame)
        return accept_frame(draft, state, draft->codelet.fp);

    draft->site->kind = SITE_BY_RULE;
    return draft_add_exit_rules(draft, exit);
}

bool site_resolve_interpreter(struct site_draft *draft, struct blob *blob)
{
    const struct stub *codelet = stubs_find_codelet(&draft->jvm->stubs, draft->pc);

    /* A return address may be a codelet's first byte, where the interpreter has pushed it, or follow its
     * last, after a call. Headers lie between codelets, so it cannot be both. */
    if (!codelet && !draft->is_top)
        codelet = stubs_find_codelet(&draft->jvm->stubs, draft->pc - 1);
    if (!codelet)
        return false;
    draft_set_code(draft, blob->code_start, blob->code_end, (struct region){0});
    scan_codelet(draft, codelet);
    if (!draft_trace(draft, NULL, accept_exit)) {
        /* Code with no way out, such as a call that throws, runs on a whole frame. */
        draft->site->kind = SITE_INTERPRETED;
        draft->details.value = expression_of(draft->arch->fp);
    }
    draft->site->is_java_return = !draft->is_top && draft->site->kind == SITE_INTERPRETED;
    return true;
}
