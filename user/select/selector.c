#include "select/selector.h"

enum { WORD_BITS = 64 };

size_t selector_add(struct selector *selector, void *thread)
{
    size_t slot = selector->free_slots.count ? selector->free_slots.items[--selector->free_slots.count]
                                             : selector->slots.count++;

    vector_reserve(&selector->slots, selector->slots.count);
    selector->slots.items[slot] = (struct selector_slot){thread, NO_GROUP};
    for (struct selector_group *group = selector->groups; group < selector->groups + SELECTOR_GROUPS; group++)
        if (slot / WORD_BITS == group->is_ready.count)
            vector_push(&group->is_ready, 0);
    return slot;
}

void selector_remove(struct selector *selector, size_t slot)
{
    selector_move(selector, slot, NO_GROUP);
    vector_push(&selector->free_slots, slot);
}

void selector_move(struct selector *selector, size_t slot, unsigned group)
{
    unsigned *current = &selector->slots.items[slot].group;
    uint64_t bit = UINT64_C(1) << slot % WORD_BITS;

    if (*current != NO_GROUP) {
        selector->groups[*current].is_ready.items[slot / WORD_BITS] &= ~bit;
        selector->groups[*current].ready_count--;
    }
    if (group != NO_GROUP) {
        selector->groups[group].is_ready.items[slot / WORD_BITS] |= bit;
        selector->groups[group].ready_count++;
    }
    *current = group;
}

/* The group must have a ready thread. */
static size_t next_ready(const struct selector_group *group)
{
    size_t word = group->next / WORD_BITS % group->is_ready.count;
    uint64_t bits = group->is_ready.items[word] & UINT64_MAX << group->next % WORD_BITS;

    while (!bits) {
        word = (word + 1) % group->is_ready.count;
        bits = group->is_ready.items[word];
    }
    return word * WORD_BITS + (size_t)__builtin_ctzll(bits);
}

void selector_tick(struct selector *selector, void (*take)(void *context, void *thread, double weight),
                   void *context)
{
    for (struct selector_group *group = selector->groups; group < selector->groups + SELECTOR_GROUPS;
         group++) {
        /* Taking no more than are ready is what ends the round after one lap. */
        size_t count = group->quota < group->ready_count ? group->quota : group->ready_count;
        for (size_t i = 0; i < count; i++) {
            size_t slot = next_ready(group);
            group->next = slot + 1;
            take(context, selector->slots.items[slot].thread, (double)group->ready_count / (double)count);
        }
    }
}

void selector_free(struct selector *selector)
{
    for (size_t i = 0; i < SELECTOR_GROUPS; i++)
        vector_free(&selector->groups[i].is_ready);
    vector_free(&selector->slots);
    vector_free(&selector->free_slots);
}
