/* What a recording has found, in integers. Every writer reads this. All zeros is an empty profile. */
#pragma once

#include "intern/stacks.h"
#include "profile/event.h"
#include "profile/thread_state.h"

typedef uint32_t thread_id;

struct thread {
    uint32_t pid, tid;
    string_id name;
};

struct profile_key {
    stack_id stack;
    thread_id thread; /* 0 when threads are not told apart */
    struct thread_state state;
};

struct profile_value {
    uint64_t samples;
    uint64_t weight; /* nanoseconds */
};

struct broken_count {
    const char *reason;
    uint64_t samples;
};

struct profile_facts {
    string_id title;
    enum event event;
    uint64_t started_at; /* nanoseconds since 1970 */
    uint64_t duration, interval;
    uint64_t samples, whole, lost;
    uint64_t coarse_leaves;
    VECTOR(struct broken_count) broken;
};

struct profile {
    struct names names;
    struct stacks stacks;
    struct pool threads, keys;
    VECTOR(struct profile_value) values; /* by key id, from 1 */
    struct profile_facts facts;
};

thread_id profile_intern_thread(struct profile *profile, uint32_t pid, uint32_t tid, const char *name);
/* `broken_reason` is NULL for a whole stack, and otherwise a string that outlives the profile. */
void profile_add(struct profile *profile, const struct profile_key *key, uint64_t samples, uint64_t weight,
                 const char *broken_reason);
void profile_free(struct profile *profile);

static inline const struct profile_key *profile_key_at(const struct profile *profile, size_t index)
{
    return pool_bytes(&profile->keys, (uint32_t)index + 1);
}

static inline const struct thread *profile_get_thread(const struct profile *profile, thread_id id)
{
    return pool_bytes(&profile->threads, id);
}
