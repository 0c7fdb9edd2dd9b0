/* Finding out how to unwind from a pc is slow, so the answer is kept as a rule that is cheap to apply. A rule
 * gives each of the caller's registers as an expression over the callee's: a register, plus offsets and loads
 * from the copied memory. Unwind tables and traced code both yield rules, so the walker applies them in the
 * same way. */
#pragma once

#include "arch/registers.h"

enum { EXPRESSION_MAX_LOADS = 4 };

/* The value is a register plus offsets[0]; then, for each load, the word at that address plus the next
 * offset. A base of REGISTER_COUNT or more stands for an unknown value, which can still be told from other
 * unknown values. */
struct expression {
    uint16_t base;
    uint16_t loads;
    int32_t offsets[EXPRESSION_MAX_LOADS + 1];
};

enum { BASE_UNKNOWN = REGISTER_COUNT, BASE_TABLE_ENTRY, BASE_FIRST_OPAQUE };

static inline struct expression expression_of(unsigned base)
{
    return (struct expression){.base = (uint16_t)base};
}

static inline struct expression expression_plus(struct expression value, int64_t offset)
{
    value.offsets[value.loads] = (int32_t)((uint32_t)value.offsets[value.loads] + (uint32_t)offset);
    return value;
}

static inline struct expression expression_load(struct expression address)
{
    if (address.loads == EXPRESSION_MAX_LOADS)
        return expression_of(BASE_UNKNOWN);
    address.loads++;
    return address;
}

static inline bool expression_is_known(struct expression value)
{
    return value.base < REGISTER_COUNT;
}

static inline bool expression_equals(struct expression a, struct expression b)
{
    return memcmp(&a, &b, sizeof(a)) == 0;
}

bool expression_evaluate(const struct expression *value, const struct registers *registers,
                         struct frame_memory *memory, uint64_t *result);

struct assignment {
    uint32_t to;
    struct expression value;
};

struct rule {
    uint64_t kept; /* registers that stay as they are; those neither kept nor assigned become unknown */
    size_t count;
    struct assignment assignments[];
};

/* A rule while it is being made. All zeros is an empty one. */
struct rule_builder {
    uint64_t kept;
    size_t count;
    struct assignment assignments[REGISTER_COUNT];
};

void rule_assign(struct rule_builder *rule, unsigned to, struct expression value);
bool rule_assigns(const struct rule_builder *rule, unsigned to);
/* Returns a rule for the caller to free, or NULL. */
struct rule *rule_finish(const struct rule_builder *rule);
/* `caller` and `callee` may be the same. */
void rule_apply(const struct rule *rule, const struct registers *callee, struct frame_memory *memory,
                struct registers *caller);
