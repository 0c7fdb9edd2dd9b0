/* A recording can have millions of samples, but few that differ. A profile therefore holds one entry for each
 * distinct stack, set of labels and event, with their sums, and all names as integers. Readers fill it, and
 * every writer reads it. All zeros is an empty profile. */
#pragma once

#include "intern/packages.h"
#include "intern/stacks.h"
#include "profile/label_set.h"
#include "profile/pauses.h"
#include "profile/quality.h"

typedef uint32_t thread_id;
typedef uint32_t process_id;

struct thread {
    uint32_t pid, tid;
    string_id name;
};

struct process_label {
    uint32_t pid;
    string_id name; /* the main class or jar */
    string_id container;
};

struct profile_key {
    stack_id stack;
    label_set_id labels;
    uint32_t event; /* an index into the facts' events */
};

struct profile_value {
    uint64_t samples; /* one for each interval, whether or not it was really taken */
    uint64_t weight;  /* in the event's unit */
};

struct period {
    uint64_t start; /* nanoseconds since 1970 */
    uint64_t length;
};

/* When part of an entry's value arose. */
struct moment {
    struct period period;
    struct profile_value value;
    uint32_t entry;
};

/* One pause, or a few that came too close together to be told apart. */
struct pause {
    struct period period; /* for throttling, the time within which it happened */
    struct pause_group what;
    uint64_t time_to_safepoint;
    uint64_t number; /* among its JVM's safepoints */
};

/* Who waited for a class of lock, under an event whose stacks are the owners'. */
struct waiter_key {
    frame_id lock_class;
    thread_id thread;
    uint32_t event;
};

struct profile_facts {
    string_id title;
    struct event_specs events;
    struct period period; /* zeros if it is not known */
    struct quality quality;
    struct pause_totals pauses;
    struct packages application; /* whose classes were loaded from the application's own files */
    bool is_whole_run;           /* of a command, from its start to its end */
    unsigned decimals; /* the files had fractions, so all values are multiplied by 10 to this power */
    bool is_imported;  /* from files */
};

struct profile {
    struct names names;
    struct stacks stacks;
    struct pool threads, processes, label_sets, keys;
    VECTOR(struct profile_value) values; /* by entry, which is the key's id less one */
    bool keeps_moments;
    VECTOR(struct moment) moments;
    VECTOR(struct pause) pauses;         /* only if it keeps moments */
    VECTOR(struct period) longest_waits; /* by entry, as far as the last that has one */
    struct pool waiter_keys;
    VECTOR(uint64_t) waited; /* by the waiter's id less one */
    struct profile_facts facts;
};

thread_id profile_intern_thread(struct profile *profile, uint32_t pid, uint32_t tid, const char *name);
process_id profile_intern_process(struct profile *profile, uint32_t pid, const char *name,
                                  const char *container);
/* For a process that was sampled before it was a JVM. */
void profile_rename_process(struct profile *profile, process_id process, const char *name);
label_set_id profile_intern_labels(struct profile *profile, const struct label_set *labels);
void profile_add(struct profile *profile, const struct profile_key *key, struct profile_value value,
                 struct period period);
void profile_add_pause(struct profile *profile, const struct pause *pause);
/* The same for one that is in the totals already. */
void profile_list_pause(struct profile *profile, const struct pause *pause);
/* An entry keeps the longest single wait that has gone into it. */
void profile_note_wait(struct profile *profile, const struct profile_key *key, struct period wait);
void profile_add_waiter(struct profile *profile, const struct waiter_key *key, uint64_t time);
void profile_multiply(struct profile *profile, uint64_t factor);
/* Merges moments that lie close together, until no more than about `most` are left or none can be merged. */
void profile_coarsen_moments(struct profile *profile, size_t most);
void profile_free(struct profile *profile);

static inline const struct profile_key *profile_key_at(const struct profile *profile, size_t entry)
{
    return pool_bytes(&profile->keys, (uint32_t)entry + 1);
}

/* Its length is 0 if the entry has none. */
static inline struct period profile_longest_wait(const struct profile *profile, size_t entry)
{
    return entry < profile->longest_waits.count ? profile->longest_waits.items[entry] : (struct period){0};
}

static inline const struct label_set *profile_labels_of(const struct profile *profile,
                                                        const struct profile_key *key)
{
    return pool_bytes(&profile->label_sets, key->labels);
}

static inline const struct thread *profile_get_thread(const struct profile *profile, thread_id id)
{
    return pool_bytes(&profile->threads, id);
}

static inline const struct process_label *profile_get_process(const struct profile *profile, process_id id)
{
    return pool_bytes(&profile->processes, id);
}

static inline const struct event_spec *profile_event_of(const struct profile *profile,
                                                        const struct profile_key *key)
{
    return &profile->facts.events.items[key->event];
}
