#include "unwind/site.h"

enum { SMALLEST_PAGE = 4096 };

void draft_add_rule(struct site_draft *draft, const struct rule_builder *rule)
{
    struct site_details *details = &draft->details;

    if (details->rule_count < SITE_MAX_RULES && (details->rules[details->rule_count] = rule_finish(rule)))
        details->rule_count++;
}

void draft_set_code(struct site_draft *draft, uint64_t start, uint64_t end, struct region held)
{
    draft->window.start = start;
    draft->window.end = end;
    draft->window.held = held;
}

static bool refill(struct site_draft *draft, uint64_t address)
{
    struct code_window *window = &draft->window;
    size_t size =
        window->end - address < sizeof(window->bytes) ? window->end - address : sizeof(window->bytes);
    size_t rest_of_page = SMALLEST_PAGE - address % SMALLEST_PAGE;

    window->held = (struct region){address, 0, window->bytes};
    if (memory_read(draft->memory, address, window->bytes, size))
        window->held.size = size;
    else if (rest_of_page < size && memory_read(draft->memory, address, window->bytes, rest_of_page))
        window->held.size = rest_of_page;
    return window->held.size;
}

const uint8_t *draft_fetch(void *context, uint64_t address, size_t *size)
{
    struct site_draft *draft = context;
    const struct code_window *window = &draft->window;

    if (address < window->start || address >= window->end)
        return NULL;
    size_t wanted = window->end - address < JUMP_CONTEXT_SIZE ? window->end - address : JUMP_CONTEXT_SIZE;
    if (!region_holds(&window->held, address, wanted) && !refill(draft, address))
        return NULL;
    *size = window->held.size - (address - window->held.start);
    return window->held.bytes + (address - window->held.start);
}

bool draft_trace(struct site_draft *draft, bool (*is_landmark)(void *, uint64_t, const struct instruction *),
                 bool (*accept)(void *, const struct trace_exit *))
{
    return trace_run(&(struct trace_request){draft->arch, draft->pc, draft_fetch, is_landmark, accept, draft,
                                             draft->codelet.fp});
}

/* Generated code that ends in a jump is doing one of three things, and only the values tell which: returning
 * through a register, calling on with the return address in its usual place, or passing an exception to the
 * handler for a return address that it holds in a register. */
bool draft_add_exit_rules(struct site_draft *draft, const struct trace_exit *exit)
{
    const struct trace_state *state = exit->state;
    const struct arch *arch = draft->arch;
    enum flow flow = exit->instruction->flow;
    struct rule_builder rule;

    draft->details.knows_target = flow != FLOW_JUMP && trace_rule_return(exit, &rule);
    if (draft->details.knows_target)
        draft_add_rule(draft, &rule);
    if (flow != FLOW_RETURN && trace_rule_tail_call(state, &rule))
        draft_add_rule(draft, &rule);
    if (flow != FLOW_RETURN &&
        trace_rule_resume(state, state->registers[arch->exception_pc], state->registers[arch->sp], &rule))
        draft_add_rule(draft, &rule);
    draft->site->is_guess = flow != FLOW_RETURN;
    return draft->details.rule_count;
}
