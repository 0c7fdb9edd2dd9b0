#include "arch/trace.h"

enum {
    /* The longest unrolled crypto stubs run some thousands of instructions to their return. */
    MAX_STEPS = 1 << 14,
    SEEN_SLOTS = 2 * MAX_STEPS,
    MAX_EXITS = 48,
    NO_STEP = MAX_STEPS,
};

enum priority { DIRECT, BEHIND_CALL, LEAVES_CODE, PRIORITY_COUNT };

struct step {
    struct instruction instruction;
    uint64_t address;
    uint32_t previous;
};

struct queue {
    struct pending_path {
        uint64_t address;
        uint32_t previous;
    } paths[MAX_STEPS + 1];
    size_t head, tail;
};

struct tracer {
    const struct trace_request *request;
    struct step steps[MAX_STEPS];
    uint32_t step_count;
    /* Indexes into `steps`. A slot counts only if that step points back at it, so runs need no clearing. */
    uint16_t seen[SEEN_SLOTS], slot_of_step[MAX_STEPS];
    struct queue queues[PRIORITY_COUNT];
    uint32_t path[MAX_STEPS];
    unsigned exits_offered;
    struct trace_state state;
};

static struct expression fresh_opaque(struct trace_state *state)
{
    return expression_of(state->next_opaque == UINT16_MAX ? BASE_UNKNOWN : state->next_opaque++);
}

static size_t store_index(const struct trace_state *state, struct expression address)
{
    size_t index = 0;

    while (index < state->store_count && !expression_equals(state->stores[index].address, address))
        index++;
    return index;
}

bool trace_has_stored(const struct trace_state *state, struct expression address)
{
    return store_index(state, address) < state->store_count;
}

struct expression trace_load(const struct trace_state *state, struct expression address)
{
    size_t index = store_index(state, address);

    if (index < state->store_count)
        return state->stores[index].value;
    /* Once the list is full, a store to this address may have gone unrecorded. */
    return state->store_count == TRACE_MAX_STORES ? expression_of(BASE_UNKNOWN) : expression_load(address);
}

static void store(struct trace_state *state, struct expression address, struct expression value)
{
    size_t index = store_index(state, address);

    if (address.base == BASE_UNKNOWN || address.base == BASE_TABLE_ENTRY || index == TRACE_MAX_STORES)
        return;
    state->stores[index] = (struct trace_store){address, value};
    state->store_count += index == state->store_count;
}

static struct expression operand(const struct trace_state *state, unsigned number, int32_t offset)
{
    return number < REGISTER_COUNT ? expression_plus(state->registers[number], offset)
                                   : expression_of(BASE_UNKNOWN);
}

static void execute(struct trace_state *state, const struct instruction *instruction)
{
    const struct arch *arch = state->arch;

    for (unsigned i = 0; i < instruction->effect_count; i++) {
        const struct effect *effect = &instruction->effects[i];
        if (effect->kind == EFFECT_STORE)
            store(state, operand(state, effect->to, effect->offset), operand(state, effect->from, 0));
        else if (effect->kind == EFFECT_MOVE)
            state->registers[effect->to] = operand(state, effect->from, effect->offset);
        else if (effect->kind == EFFECT_LOAD)
            state->registers[effect->to] = trace_load(state, operand(state, effect->from, effect->offset));
        else
            state->registers[effect->to] = expression_of(BASE_TABLE_ENTRY);
    }

    /* Code does not use a register after a call unless the callee preserves it, so a call need only destroy
     * its result. Many of HotSpot's stubs preserve more than the C convention does. */
    uint64_t clobbered = instruction->clobbered;
    if (instruction->flow == FLOW_CALL)
        clobbered |= REGISTER_BIT(arch->result);
    for_each_register (number, clobbered)
        state->registers[number] = fresh_opaque(state);
}

static bool offer_exit(struct tracer *tracer, uint32_t last)
{
    const struct step *exit = &tracer->steps[last];
    struct trace_state *state = &tracer->state;
    size_t length = 0;

    tracer->exits_offered++;
    for (uint32_t step = exit->instruction.flow == FLOW_CALL ? exit->previous : last; step != NO_STEP;
         step = tracer->steps[step].previous)
        tracer->path[length++] = step;

    state->arch = tracer->request->arch;
    state->store_count = 0;
    state->next_opaque = BASE_FIRST_OPAQUE;
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        state->registers[number] = expression_of(number);
    state->registers[state->arch->fp] = tracer->request->fp;
    while (length)
        execute(state, &tracer->steps[tracer->path[--length]].instruction);
    return tracer->request->accept(tracer->request->context,
                                   &(struct trace_exit){state, &exit->instruction, exit->address});
}

static void enqueue(struct tracer *tracer, enum priority priority, uint64_t address, uint32_t previous)
{
    struct queue *queue = &tracer->queues[priority];
    queue->paths[queue->tail++] = (struct pending_path){address, previous};
}

/* Returns NULL where the search has been before, or can go no further. */
static struct step *add_step(struct tracer *tracer, uint64_t address, uint32_t previous)
{
    const struct trace_request *request = tracer->request;
    size_t slot = address % SEEN_SLOTS, size;

    for (; tracer->seen[slot] < tracer->step_count && tracer->slot_of_step[tracer->seen[slot]] == slot;
         slot = (slot + 1) % SEEN_SLOTS)
        if (tracer->steps[tracer->seen[slot]].address == address)
            return NULL;
    if (tracer->step_count == MAX_STEPS)
        return NULL;

    struct step *step = &tracer->steps[tracer->step_count];
    const uint8_t *code = request->fetch(request->context, address, &size);
    if (!code || !request->arch->decode(code, size, address, &step->instruction))
        return NULL;
    step->address = address;
    step->previous = previous;
    tracer->seen[slot] = (uint16_t)tracer->step_count;
    tracer->slot_of_step[tracer->step_count++] = (uint16_t)slot;
    return step;
}

static bool jumps_into_following_code(const struct trace_request *request, uint64_t next_address)
{
    size_t size;
    const uint8_t *code = request->arch->is_jump_into_following_code
                              ? request->fetch(request->context, next_address - JUMP_CONTEXT_SIZE, &size)
                              : NULL;

    return code && size >= JUMP_CONTEXT_SIZE && request->arch->is_jump_into_following_code(code);
}

/* Follows straight-line code, and queues the paths that branch off it. Returns whether an exit was
 * accepted. */
static bool follow(struct tracer *tracer, struct pending_path pending)
{
    const struct trace_request *request = tracer->request;

    for (const struct step *step; (step = add_step(tracer, pending.address, pending.previous));) {
        const struct instruction *instruction = &step->instruction;
        size_t size;
        pending = (struct pending_path){step->address + instruction->length, tracer->step_count - 1};

        if (request->is_landmark && request->is_landmark(request->context, step->address, instruction) &&
            offer_exit(tracer, pending.previous))
            return true;

        switch ((enum flow)instruction->flow) {
        case FLOW_NEXT:
            break;
        case FLOW_BRANCH:
            enqueue(tracer, DIRECT, instruction->target, pending.previous);
            break;
        case FLOW_JUMP:
            if (request->fetch(request->context, instruction->target, &size))
                pending.address = instruction->target;
            else
                return enqueue(tracer, LEAVES_CODE, 0, pending.previous), false;
            break;
        case FLOW_CALL:
            enqueue(tracer, BEHIND_CALL, pending.address, pending.previous);
            return false;
        case FLOW_INDIRECT_JUMP:
            if (jumps_into_following_code(request, pending.address))
                break;
            return offer_exit(tracer, pending.previous);
        case FLOW_RETURN:
            return offer_exit(tracer, pending.previous);
        case FLOW_STOP:
            return false;
        }
    }
    return false;
}

bool trace_run(const struct trace_request *request)
{
    /* Nearly 2 MB, of which most runs touch a page or two. So all targets share it. */
    static struct tracer scratch;
    struct tracer *tracer = &scratch;

    tracer->request = request;
    tracer->step_count = 0;
    tracer->exits_offered = 0;
    for (unsigned priority = 0; priority < PRIORITY_COUNT; priority++)
        tracer->queues[priority].head = tracer->queues[priority].tail = 0;
    enqueue(tracer, DIRECT, request->pc, NO_STEP);

    for (unsigned priority = 0; priority < PRIORITY_COUNT && tracer->exits_offered < MAX_EXITS;) {
        struct queue *queue = &tracer->queues[priority];
        if (queue->head == queue->tail) {
            priority++;
            continue;
        }
        struct pending_path pending = queue->paths[queue->head++];
        if (priority == LEAVES_CODE ? offer_exit(tracer, pending.previous) : follow(tracer, pending))
            return true;
        priority = DIRECT;
    }
    return false;
}

struct expression trace_return_address(const struct trace_state *state)
{
    const struct arch *arch = state->arch;
    return arch->link == REGISTER_NONE ? trace_load(state, state->registers[arch->sp])
                                       : state->registers[arch->link];
}

bool trace_exit_is_table_jump(const struct trace_exit *exit)
{
    return exit->instruction->flow == FLOW_INDIRECT_JUMP &&
           exit->state->registers[exit->instruction->target_register].base == BASE_TABLE_ENTRY;
}

bool trace_exit_is_computed_jump(const struct trace_exit *exit)
{
    if (exit->instruction->flow != FLOW_INDIRECT_JUMP)
        return false;
    struct expression target = exit->state->registers[exit->instruction->target_register];
    return target.base >= BASE_FIRST_OPAQUE && expression_equals(target, expression_of(target.base));
}

bool trace_rule_resume(const struct trace_state *state, struct expression pc, struct expression sp,
                       struct rule_builder *rule)
{
    rule->kept = rule->count = 0;
    rule_assign(rule, REGISTER_PC, pc);
    rule_assign(rule, state->arch->sp, sp);
    for_each_register (number, state->arch->callee_saved)
        rule_assign(rule, (unsigned)number, state->registers[number]);
    return expression_is_known(pc) && expression_is_known(sp);
}

bool trace_rule_return(const struct trace_exit *exit, struct rule_builder *rule)
{
    const struct trace_state *state = exit->state;
    return trace_rule_resume(state, operand(state, exit->instruction->target_register, 0),
                             state->registers[state->arch->sp], rule);
}

bool trace_rule_tail_call(const struct trace_state *state, struct rule_builder *rule)
{
    const struct arch *arch = state->arch;
    return trace_rule_resume(state, trace_return_address(state),
                             operand(state, arch->sp, arch->link == REGISTER_NONE ? 8 : 0), rule);
}

bool trace_rule_frame(const struct trace_state *state, struct expression sender_sp, struct rule_builder *rule)
{
    rule->kept = rule->count = 0;
    rule_assign(rule, REGISTER_PC, trace_load(state, expression_plus(sender_sp, -8)));
    rule_assign(rule, state->arch->sp, sender_sp);
    rule_assign(rule, state->arch->fp, trace_load(state, expression_plus(sender_sp, -16)));
    return rule_assigns(rule, REGISTER_PC) && expression_is_known(sender_sp);
}
