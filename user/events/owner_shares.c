#include "events/owner_shares.h"

#include "events/walked_sample.h"

enum { ENOUGH_SHARES = 256 };
/* An owner may be named by any address in its stack. Stacks are found by the blocks that their frames
 * touch. */
enum { STACK_BLOCK_SHIFT = 16 };

/* A thread that is off the CPU, or that the timer has just hit. */
struct seen_thread {
    uint32_t pid, tid;
    uint64_t left_at, weight;
    struct observation observation;
    uint64_t stack_start, stack_top;
    uint64_t keys[2 + LOCK_STACK_SIZE];
    struct contended_lock *awaited;
    VECTOR(struct contended_lock *) held;
};

struct contended_lock {
    uint64_t key;
    uint32_t pid;
    process_id process;
    frame_id class;
    uint64_t waiters; /* weighted */
    uint64_t owner, owner_seen_at;
    /* What earns its shares, unless the owner runs: an absent owner, or the lack of any. */
    struct seen_thread *holder;
    bool is_ownerless;
    uint64_t counted_until;
};

struct share {
    struct observation owner; /* without a stack where there is no owner */
    double size;
    struct period period;
};

struct lock_class_total {
    process_id process;
    frame_id class;
    uint64_t waited;
    struct period last_wait;
    VECTOR(struct share) shares;
};

static uint64_t key_in_process(uint32_t pid, uint64_t number)
{
    return number ^ pid * 0x9e3779b97f4a7c15U;
}

static struct lock_class_total *total_of(struct owner_shares *owners, process_id process, frame_id class)
{
    uint64_t key = (uint64_t)process << 32 | class;
    struct lock_class_total *total = map_get(&owners->totals, key);

    if (!total) {
        total = alloc_copy(&(struct lock_class_total){.process = process, .class = class}, sizeof(*total));
        map_put(&owners->totals, key, total);
    }
    return total;
}

static void add_share(struct owner_shares *owners, const struct contended_lock *lock,
                      const struct seen_thread *owner, struct period period)
{
    struct lock_class_total *total = total_of(owners, lock->process, lock->class);
    struct share share = {.size = (double)period.length * (double)lock->waiters *
                                  (double)(owner ? owner->weight : 1),
                          .period = period};

    if (owner)
        share.owner = owner->observation;
    if (share.size > 0)
        vector_push(&total->shares, share);
}

/* Call this before anything changes that its shares depend on. */
static void count_until(struct owner_shares *owners, struct contended_lock *lock, uint64_t time)
{
    if (time <= lock->counted_until)
        return;
    if (lock->holder || lock->is_ownerless)
        add_share(owners, lock, lock->holder,
                  (struct period){lock->counted_until, time - lock->counted_until});
    lock->counted_until = time;
}

static void set_holder(struct owner_shares *owners, struct contended_lock *lock, struct seen_thread *holder,
                       bool is_ownerless, uint64_t time)
{
    if (holder == lock->holder && is_ownerless == lock->is_ownerless)
        return;
    count_until(owners, lock, time);
    for (size_t i = lock->holder ? lock->holder->held.count : 0; i--;)
        if (lock->holder->held.items[i] == lock)
            lock->holder->held.items[i] = lock->holder->held.items[--lock->holder->held.count];
    if (holder)
        vector_push(&holder->held, lock);
    lock->holder = holder;
    lock->is_ownerless = is_ownerless;
}

static bool is_named_by(const struct seen_thread *thread, uint32_t pid, uint64_t owner)
{
    if (!thread || thread->pid != pid || !owner)
        return false;
    for (size_t i = 0; i < ARRAY_LENGTH(thread->keys); i++)
        if (thread->keys[i] == owner)
            return true;
    return owner >= thread->stack_start && owner < thread->stack_top;
}

static void find_holder(struct owner_shares *owners, struct contended_lock *lock, uint64_t time)
{
    struct seen_thread *holder = map_get(&owners->holders, key_in_process(lock->pid, lock->owner));

    if (!is_named_by(holder, lock->pid, lock->owner))
        holder = map_get(&owners->holders, key_in_process(lock->pid, ~(lock->owner >> STACK_BLOCK_SHIFT)));
    set_holder(owners, lock, is_named_by(holder, lock->pid, lock->owner) ? holder : NULL, !lock->owner, time);
}

static void set_name(struct owner_shares *owners, struct seen_thread *thread, uint64_t name, bool is_valid)
{
    uint64_t key = key_in_process(thread->pid, name);

    if (name && is_valid)
        map_put(&owners->holders, key, thread);
    else if (map_get(&owners->holders, key) == thread)
        map_remove(&owners->holders, key);
}

static void set_names(struct owner_shares *owners, struct seen_thread *thread, bool are_valid)
{
    for (size_t i = 0; i < ARRAY_LENGTH(thread->keys); i++)
        set_name(owners, thread, thread->keys[i], are_valid);
    for (uint64_t block = thread->stack_start >> STACK_BLOCK_SHIFT;
         block <= thread->stack_top >> STACK_BLOCK_SHIFT; block++)
        set_name(owners, thread, ~block, are_valid);
}

static void begin_wait(struct owner_shares *owners, struct seen_thread *thread, uint64_t address,
                       frame_id class)
{
    uint64_t key = key_in_process(thread->pid, address);
    struct contended_lock *lock = map_get(&owners->locks, key);

    if (!lock) {
        lock = alloc_zeroed(1, sizeof(*lock));
        *lock = (struct contended_lock){key, thread->pid, thread->observation.labels.values[LABEL_PROCESS],
                                        class, .counted_until = thread->left_at};
        map_put(&owners->locks, key, lock);
    }
    count_until(owners, lock, thread->left_at);
    lock->waiters += thread->weight;
    thread->awaited = owners->slots[thread->tid % WAITER_SLOTS] = lock;
}

static void end_wait(struct owner_shares *owners, struct seen_thread *thread, uint64_t time)
{
    struct contended_lock *lock = thread->awaited;

    count_until(owners, lock, time);
    lock->waiters -= thread->weight;
    /* The thread that is back may well be the owner now. */
    set_holder(owners, lock, lock->waiters ? lock->holder : NULL, false, time);
    if (lock->waiters)
        return;
    for (size_t slot = 0; slot < WAITER_SLOTS; slot++)
        owners->slots[slot] = owners->slots[slot] == lock ? NULL : owners->slots[slot];
    free(map_remove(&owners->locks, lock->key));
}

static void end_absence(struct owner_shares *owners, uint32_t tid, uint64_t time)
{
    struct seen_thread *thread = map_remove(&owners->threads, tid);

    if (!thread)
        return;
    while (thread->held.count) {
        thread->held.items[0]->owner_seen_at = 0;
        set_holder(owners, thread->held.items[0], NULL, false, time);
    }
    if (thread->awaited)
        end_wait(owners, thread, time);
    set_names(owners, thread, false);
    vector_free(&thread->held);
    free(thread);
}

static struct seen_thread describe_thread(const struct sample *sample, const struct observation *observation)
{
    struct seen_thread thread = {
        sample->pid,         sample->tid,
        sample->header.time, sample->weight ? sample->weight : 1,
        *observation,        .keys = {sample->jvm_thread, sample->owner_keys.java_id}};

    if (sample->stack_top - sample->stack_start <= SAMPLE_STACK_LIMIT) {
        thread.stack_start = sample->stack_start;
        thread.stack_top = sample->stack_top;
    }
    memcpy(thread.keys + 2, sample->owner_keys.locked_objects, sizeof(sample->owner_keys.locked_objects));
    return thread;
}

void owner_shares_take_sample(struct owner_shares *owners, const struct sample *sample,
                              const struct observation *observation, frame_id class)
{
    uint64_t time = sample->header.time;
    struct seen_thread *thread = map_get(&owners->threads, sample->tid);

    if (thread && thread->left_at > time)
        return;
    end_absence(owners, sample->tid, time);
    if (!observation || !sample->jvm_thread)
        return;
    struct seen_thread seen = describe_thread(sample, observation);
    thread = &seen;
    if (sample->cause != CAUSE_TIMER) {
        map_put(&owners->threads, sample->tid, thread = alloc_copy(&seen, sizeof(seen)));
        set_names(owners, thread, true);
        if (class)
            begin_wait(owners, thread, sample->wait.address, class);
        if (class && owners->reported[sample->tid % WAITER_SLOTS].header.time == time)
            owner_shares_take_event(owners, &owners->reported[sample->tid % WAITER_SLOTS]);
    }

    for (size_t slot = 0; slot < WAITER_SLOTS; slot++) {
        struct contended_lock *lock = owners->slots[slot];
        if (!lock || lock->owner_seen_at < time || !is_named_by(thread, lock->pid, lock->owner))
            continue;
        if (sample->cause != CAUSE_TIMER) {
            set_holder(owners, lock, thread, false, time);
        } else if (lock->owner_seen_at == time) {
            add_share(owners, lock, thread, (struct period){time - owners->interval, owners->interval});
            lock->owner_seen_at = 0; /* it may be in other slots too */
        }
    }
}

void owner_shares_note_owner(struct owner_shares *owners, uint32_t tid, uint64_t owner, uint64_t time)
{
    const struct seen_thread *waiter = map_get(&owners->threads, tid);
    struct contended_lock *lock = waiter ? waiter->awaited : NULL;

    if (!lock)
        return;
    owners->slots[tid % WAITER_SLOTS] = lock;
    lock->owner = owner;
    lock->owner_seen_at = time;
    find_holder(owners, lock, time);
}

void owner_shares_take_event(struct owner_shares *owners, const struct thread_event *event)
{
    if (event->header.type == RECORD_RETURN || event->header.type == RECORD_EXIT)
        end_absence(owners, event->tid, event->header.time);
    if (event->header.type != RECORD_OWNER)
        return;
    /* A thread that is only now beginning to wait is not known until its sample comes. */
    owners->reported[event->tid % WAITER_SLOTS] = *event;
    owner_shares_note_owner(owners, event->tid, event->owner, event->header.time);
}

void owner_shares_charge(struct owner_shares *owners, const struct observation *waiter, struct period period)
{
    stacks_expand(&owners->accounting->profile->stacks, waiter->stack, &owners->frames);
    struct lock_class_total *total =
        total_of(owners, waiter->labels.values[LABEL_PROCESS], owners->frames.items[0]);

    profile_add_waiter(owners->accounting->profile,
                       &(struct waiter_key){total->class, waiter->labels.values[LABEL_THREAD], owners->event},
                       period.length);
    total->waited += period.length;
    total->last_wait = period;
}

static void credit_share(struct owner_shares *owners, const struct lock_class_total *total,
                         struct share *share, const char *otherwise, uint64_t time)
{
    struct profile *profile = owners->accounting->profile;

    stacks_expand(&profile->stacks, share->owner.stack, &owners->frames);
    if (!owners->frames.count) {
        vector_push(&owners->frames, names_plain_frame(&profile->names, FRAME_MARKER, otherwise));
        share->owner.labels = (struct label_set){.values[LABEL_PROCESS] = total->process};
    }
    frames_end_in_class(&profile->names, &owners->frames, total->class);
    share->owner.stack = stacks_intern(&profile->stacks, owners->frames.items, owners->frames.count);
    if (time)
        accounting_add(owners->accounting, owners->event, &share->owner, (struct profile_value){1, time},
                       share->period, 1);
}

static void settle(struct owner_shares *owners, struct lock_class_total *total)
{
    double sum = 0;

    vector_for_each (share, &total->shares)
        sum += share->size;
    vector_for_each (share, &total->shares)
        credit_share(owners, total, share, "[no owner]",
                     (uint64_t)((double)total->waited * share->size / sum));
    if (!total->shares.count)
        credit_share(owners, total, &(struct share){.period = total->last_wait}, "[owner not sampled]",
                     total->waited);
    total->shares.count = 0;
    total->waited = 0;
}

static void free_total(void *total)
{
    vector_free(&((struct lock_class_total *)total)->shares);
    free(total);
}

void owner_shares_settle(struct owner_shares *owners, uint64_t time, bool is_final)
{
    map_for_each (struct contended_lock, lock, &owners->locks)
        count_until(owners, lock, time);
    map_for_each (struct lock_class_total, total, &owners->totals)
        if (is_final || total->shares.count >= ENOUGH_SHARES)
            settle(owners, total);
    if (is_final)
        map_clear(&owners->totals, free_total);
}

void owner_shares_carry(struct owner_shares *owners, struct merger *merger)
{
    map_for_each (struct seen_thread, thread, &owners->threads)
        observation_carry(&thread->observation, merger);
    map_for_each (struct contended_lock, lock, &owners->locks) {
        lock->process = merger_process(merger, lock->process);
        lock->class = merger_frame(merger, lock->class);
    }
}

/* With pid 0, every process. */
void owner_shares_forget_process(struct owner_shares *owners, uint32_t pid, uint64_t time)
{
    VECTOR(uint32_t) ending = {0};

    map_for_each (struct seen_thread, thread, &owners->threads)
        if (!pid || thread->pid == pid)
            vector_push(&ending, thread->tid);
    vector_for_each (tid, &ending)
        end_absence(owners, *tid, time);
    vector_free(&ending);
}

void owner_shares_free(struct owner_shares *owners)
{
    owner_shares_forget_process(owners, 0, 0);
    map_clear(&owners->threads, NULL);
    map_clear(&owners->holders, NULL);
    map_clear(&owners->locks, NULL);
    map_clear(&owners->totals, free_total);
    vector_free(&owners->frames);
}
