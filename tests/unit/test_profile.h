/* A profile with its accounting, for the tests of what adds to those. Each stack is one frame. */
#pragma once

#include "base/clock.h"
#include "events/accounting.h"
#include "events/table.h"

static const uint64_t START = SECOND;

struct test_profile {
    struct profile profile;
    struct accounting accounting;
};

static inline void test_profile_open(struct test_profile *test, const char *event)
{
    *test = (struct test_profile){0};
    event_table_choose(event, &test->profile.facts.events);
    accounting_init(&test->accounting, &test->profile);
    accounting_start(&test->accounting, START, SECOND);
}

static inline frame_id test_profile_frame(struct test_profile *test, enum frame_kind kind, const char *name)
{
    return names_plain_frame(&test->profile.names, kind, name);
}

static inline struct observation test_profile_observe(struct test_profile *test, const char *method,
                                                      enum kernel_state kernel)
{
    frame_id frame = test_profile_frame(test, FRAME_COMPILED, method);

    return (struct observation){.stack = stacks_intern(&test->profile.stacks, &frame, 1),
                                .labels.values[LABEL_STATE] =
                                    thread_state_to_id((struct thread_state){.kernel = (uint8_t)kernel})};
}

enum { ANY_STATE = -1 };

/* The weight of the entries whose outermost frame has this name. */
static inline uint64_t test_profile_weight(const struct test_profile *test, const char *name,
                                           int kernel_state)
{
    const struct profile *profile = &test->profile;
    frame_list frames = {0};
    uint64_t weight = 0;

    for (size_t entry = 0; entry < profile->values.count; entry++) {
        const struct profile_key *key = profile_key_at(profile, entry);
        stacks_expand(&profile->stacks, key->stack, &frames);
        const struct frame *root = names_get_frame(&profile->names, frames.items[frames.count - 1]);
        if (strcmp(
                names_get_string(&profile->names, names_get_function(&profile->names, root->function)->name),
                name) == 0 &&
            (kernel_state == ANY_STATE ||
             label_set_state(profile_labels_of(profile, key)).kernel == kernel_state))
            weight += profile->values.items[entry].weight;
    }
    vector_free(&frames);
    return weight;
}

/* Empties the profile and its names, as the end of a period may. The caller carries what it holds. */
static inline void test_profile_rotate(struct test_profile *test, struct profile *old, struct merger *merger)
{
    *old = test->profile;
    test->profile = (struct profile){.facts.events = old->facts.events};
    /* So that no id is right by chance */
    test_profile_observe(test, "another", KERNEL_RUNNING);
    merger_open(merger, &test->profile, old);
    accounting_begin_period(&test->accounting);
}
