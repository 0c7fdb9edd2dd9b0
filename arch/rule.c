#include "arch/rule.h"

#include <stdlib.h>

bool expression_evaluate(const struct expression *value, const struct registers *registers,
                         struct frame_memory *memory, uint64_t *result)
{
    if (!registers_has(registers, value->base))
        return false;
    uint64_t word = registers->value[value->base] + (uint64_t)(int64_t)value->offsets[0];
    for (unsigned i = 1; i <= value->loads; i++) {
        if (!frame_memory_read(memory, word, &word))
            return false;
        word += (uint64_t)(int64_t)value->offsets[i];
    }
    *result = word;
    return true;
}

void rule_assign(struct rule_builder *rule, unsigned to, struct expression value)
{
    if (expression_equals(value, expression_of(to)))
        rule->kept |= REGISTER_BIT(to);
    else if (expression_is_known(value) && rule->count < REGISTER_COUNT)
        rule->assignments[rule->count++] = (struct assignment){to, value};
}

bool rule_assigns(const struct rule_builder *rule, unsigned to)
{
    for (size_t i = 0; i < rule->count; i++)
        if (rule->assignments[i].to == to)
            return true;
    return rule->kept >> to & 1;
}

struct rule *rule_finish(const struct rule_builder *rule)
{
    size_t size = rule->count * sizeof(struct assignment);
    struct rule *finished = malloc(sizeof(*finished) + size);

    if (finished) {
        finished->kept = rule->kept;
        finished->count = rule->count;
        memcpy(finished->assignments, rule->assignments, size);
    }
    return finished;
}

void rule_apply(const struct rule *rule, const struct registers *callee, struct frame_memory *memory,
                struct registers *caller)
{
    uint64_t values[REGISTER_COUNT];
    uint64_t assigned = 0, kept = callee->known & rule->kept;

    for (size_t i = 0; i < rule->count; i++) {
        const struct assignment *assignment = &rule->assignments[i];
        if (expression_evaluate(&assignment->value, callee, memory, &values[assignment->to]))
            assigned |= REGISTER_BIT(assignment->to);
    }
    for_each_register (number, kept)
        caller->value[number] = callee->value[number];
    for_each_register (number, assigned)
        caller->value[number] = values[number];
    caller->known = kept | assigned;
}
