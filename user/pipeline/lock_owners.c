#include "pipeline/lock_owners.h"

#include "pipeline/class_stacks.h"

enum { ENOUGH_SHARES = 256 };
/* An owner may be named by any address in its stack. Stacks are found by the blocks that their frames touch.
 */
enum { STACK_BLOCK_SHIFT = 16 };

/* A thread that is off the CPU, or that the timer has just hit. */
struct party {
    uint32_t pid, tid;
    uint64_t left_at, weight;
    struct observation observation;
    uint64_t stack_start, stack_top;
    uint64_t keys[2 + LOCK_STACK_SIZE];
    struct contended *awaited;
    VECTOR(struct contended *) held;
};

struct contended {
    uint64_t key;
    uint32_t pid;
    process_id process;
    frame_id class;
    uint64_t waiters; /* weighted */
    uint64_t owner, owner_seen_at;
    /* What earns its shares, unless the owner runs: an absent owner, or the lack of any. */
    struct party *holder;
    bool is_ownerless;
    uint64_t counted_until;
};

struct share {
    struct observation owner; /* without a stack where there is no owner */
    double size;
    struct period period;
};

struct account {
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

static struct account *account_of(struct lock_owners *owners, process_id process, frame_id class)
{
    uint64_t key = (uint64_t)process << 32 | class;
    struct account *account = map_get(&owners->accounts, key);

    if (!account) {
        account = alloc_copy(&(struct account){.process = process, .class = class}, sizeof(*account));
        map_put(&owners->accounts, key, account);
    }
    return account;
}

static void add_share(struct lock_owners *owners, const struct contended *lock, const struct party *owner,
                      struct period period)
{
    struct account *account = account_of(owners, lock->process, lock->class);
    struct share share = {.size = (double)period.length * (double)lock->waiters *
                                  (double)(owner ? owner->weight : 1),
                          .period = period};

    if (owner)
        share.owner = owner->observation;
    if (share.size > 0)
        vector_push(&account->shares, share);
}

/* Call this before anything changes that its shares depend on. */
static void count_until(struct lock_owners *owners, struct contended *lock, uint64_t time)
{
    if (time <= lock->counted_until)
        return;
    if (lock->holder || lock->is_ownerless)
        add_share(owners, lock, lock->holder,
                  (struct period){lock->counted_until, time - lock->counted_until});
    lock->counted_until = time;
}

static void set_holder(struct lock_owners *owners, struct contended *lock, struct party *holder,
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

static bool is_named_by(const struct party *party, uint32_t pid, uint64_t owner)
{
    if (!party || party->pid != pid || !owner)
        return false;
    for (size_t i = 0; i < ARRAY_LENGTH(party->keys); i++)
        if (party->keys[i] == owner)
            return true;
    return owner >= party->stack_start && owner < party->stack_top;
}

static void find_holder(struct lock_owners *owners, struct contended *lock, uint64_t time)
{
    struct party *holder = map_get(&owners->holders, key_in_process(lock->pid, lock->owner));

    if (!is_named_by(holder, lock->pid, lock->owner))
        holder = map_get(&owners->holders, key_in_process(lock->pid, ~(lock->owner >> STACK_BLOCK_SHIFT)));
    set_holder(owners, lock, is_named_by(holder, lock->pid, lock->owner) ? holder : NULL, !lock->owner, time);
}

static void set_name(struct lock_owners *owners, struct party *party, uint64_t name, bool is_valid)
{
    uint64_t key = key_in_process(party->pid, name);

    if (name && is_valid)
        map_put(&owners->holders, key, party);
    else if (map_get(&owners->holders, key) == party)
        map_remove(&owners->holders, key);
}

static void set_names(struct lock_owners *owners, struct party *party, bool are_valid)
{
    for (size_t i = 0; i < ARRAY_LENGTH(party->keys); i++)
        set_name(owners, party, party->keys[i], are_valid);
    for (uint64_t block = party->stack_start >> STACK_BLOCK_SHIFT;
         block <= party->stack_top >> STACK_BLOCK_SHIFT; block++)
        set_name(owners, party, ~block, are_valid);
}

static void begin_wait(struct lock_owners *owners, struct party *party, uint64_t address, frame_id class)
{
    uint64_t key = key_in_process(party->pid, address);
    struct contended *lock = map_get(&owners->locks, key);

    if (!lock) {
        lock = alloc_zeroed(1, sizeof(*lock));
        *lock = (struct contended){key, party->pid, party->observation.key.process, class,
                                   .counted_until = party->left_at};
        map_put(&owners->locks, key, lock);
    }
    count_until(owners, lock, party->left_at);
    lock->waiters += party->weight;
    party->awaited = owners->slots[party->tid % WAITER_SLOTS] = lock;
}

static void end_wait(struct lock_owners *owners, struct party *party, uint64_t time)
{
    struct contended *lock = party->awaited;

    count_until(owners, lock, time);
    lock->waiters -= party->weight;
    /* The thread that is back may well be the owner now. */
    set_holder(owners, lock, lock->waiters ? lock->holder : NULL, false, time);
    if (lock->waiters)
        return;
    for (size_t slot = 0; slot < WAITER_SLOTS; slot++)
        owners->slots[slot] = owners->slots[slot] == lock ? NULL : owners->slots[slot];
    free(map_remove(&owners->locks, lock->key));
}

static void end_absence(struct lock_owners *owners, uint32_t tid, uint64_t time)
{
    struct party *party = map_remove(&owners->threads, tid);

    if (!party)
        return;
    while (party->held.count) {
        party->held.items[0]->owner_seen_at = 0;
        set_holder(owners, party->held.items[0], NULL, false, time);
    }
    if (party->awaited)
        end_wait(owners, party, time);
    set_names(owners, party, false);
    vector_free(&party->held);
    free(party);
}

static struct party party_of(const struct sample *sample, const struct sighting *sighting)
{
    struct party party = {sample->pid,         sample->tid,
                          sample->header.time, sample->weight ? sample->weight : 1,
                          sighting->whole,     .keys = {sample->jvm_thread, sample->owner_keys.java_id}};

    if (sample->stack_top - sample->stack_start <= SAMPLE_STACK_LIMIT) {
        party.stack_start = sample->stack_start;
        party.stack_top = sample->stack_top;
    }
    memcpy(party.keys + 2, sample->owner_keys.locked_objects, sizeof(sample->owner_keys.locked_objects));
    return party;
}

void lock_owners_take_sample(struct lock_owners *owners, const struct sample *sample,
                             const struct sighting *sighting)
{
    uint64_t time = sample->header.time;
    struct party *party = map_get(&owners->threads, sample->tid);

    if (party && party->left_at > time)
        return;
    end_absence(owners, sample->tid, time);
    if (!sighting->is_selected || !sample->jvm_thread)
        return;
    struct party seen = party_of(sample, sighting);
    party = &seen;
    if (sample->cause != CAUSE_TIMER) {
        map_put(&owners->threads, sample->tid, party = alloc_copy(&seen, sizeof(seen)));
        set_names(owners, party, true);
        if (sighting->class)
            begin_wait(owners, party, sample->wait.address, sighting->class);
        if (sighting->class && owners->reported[sample->tid % WAITER_SLOTS].header.time == time)
            lock_owners_take_event(owners, &owners->reported[sample->tid % WAITER_SLOTS]);
    }

    for (size_t slot = 0; slot < WAITER_SLOTS; slot++) {
        struct contended *lock = owners->slots[slot];
        if (!lock || lock->owner_seen_at < time || !is_named_by(party, lock->pid, lock->owner))
            continue;
        if (sample->cause != CAUSE_TIMER) {
            set_holder(owners, lock, party, false, time);
        } else if (lock->owner_seen_at == time) {
            add_share(owners, lock, party, (struct period){time - owners->interval, owners->interval});
            lock->owner_seen_at = 0; /* it may be in other slots too */
        }
    }
}

void lock_owners_note_owner(struct lock_owners *owners, uint32_t tid, uint64_t owner, uint64_t time)
{
    const struct party *waiter = map_get(&owners->threads, tid);
    struct contended *lock = waiter ? waiter->awaited : NULL;

    if (!lock)
        return;
    owners->slots[tid % WAITER_SLOTS] = lock;
    lock->owner = owner;
    lock->owner_seen_at = time;
    find_holder(owners, lock, time);
}

void lock_owners_take_event(struct lock_owners *owners, const struct thread_event *event)
{
    if (event->header.type != RECORD_OWNER) {
        end_absence(owners, event->tid, event->header.time);
        return;
    }
    /* A thread that is only now beginning to wait is not known until its sample comes. */
    owners->reported[event->tid % WAITER_SLOTS] = *event;
    lock_owners_note_owner(owners, event->tid, event->owner, event->header.time);
}

void lock_owners_charge(struct lock_owners *owners, const struct observation *waiter, struct period period)
{
    stacks_expand(&owners->profile->stacks, waiter->key.stack, &owners->frames);
    struct account *account = account_of(owners, waiter->key.process, owners->frames.items[0]);

    account->waited += period.length;
    account->last_wait = period;
}

static void pay(struct lock_owners *owners, const struct account *account, struct share *share,
                const char *otherwise, uint64_t time)
{
    struct profile *profile = owners->profile;

    stacks_expand(&profile->stacks, share->owner.key.stack, &owners->frames);
    if (!owners->frames.count) {
        vector_push(&owners->frames, names_plain_frame(&profile->names, FRAME_MARKER, otherwise));
        share->owner.key = (struct profile_key){.process = account->process, .state.is_unknown = true};
    }
    class_stacks_end_in(&profile->names, &owners->frames, account->class);
    share->owner.key.stack = stacks_intern(&profile->stacks, owners->frames.items, owners->frames.count);
    if (time)
        owners->add(owners->context, owners->event, &share->owner, (struct profile_value){1, time},
                    share->period);
}

static void settle(struct lock_owners *owners, struct account *account)
{
    double sum = 0;

    vector_for_each (share, &account->shares)
        sum += share->size;
    vector_for_each (share, &account->shares)
        pay(owners, account, share, "[no owner]", (uint64_t)((double)account->waited * share->size / sum));
    if (!account->shares.count)
        pay(owners, account, &(struct share){.period = account->last_wait}, "[owner not sampled]",
            account->waited);
    account->shares.count = 0;
    account->waited = 0;
}

static void free_account(void *account)
{
    vector_free(&((struct account *)account)->shares);
    free(account);
}

void lock_owners_settle(struct lock_owners *owners, uint64_t time, bool is_final)
{
    map_for_each (struct contended, lock, &owners->locks)
        count_until(owners, lock, time);
    map_for_each (struct account, account, &owners->accounts)
        if (is_final || account->shares.count >= ENOUGH_SHARES)
            settle(owners, account);
    if (is_final)
        map_clear(&owners->accounts, free_account);
}

void lock_owners_carry(struct lock_owners *owners, struct merger *merger)
{
    map_for_each (struct party, party, &owners->threads)
        party->observation.key = merger_key(merger, &party->observation.key);
    map_for_each (struct contended, lock, &owners->locks) {
        lock->process = merger_process(merger, lock->process);
        lock->class = merger_frame(merger, lock->class);
    }
}

/* With pid 0, every process. */
void lock_owners_forget_process(struct lock_owners *owners, uint32_t pid, uint64_t time)
{
    VECTOR(uint32_t) ending = {0};

    map_for_each (struct party, party, &owners->threads)
        if (!pid || party->pid == pid)
            vector_push(&ending, party->tid);
    vector_for_each (tid, &ending)
        end_absence(owners, *tid, time);
    vector_free(&ending);
}

void lock_owners_free(struct lock_owners *owners)
{
    lock_owners_forget_process(owners, 0, 0);
    map_clear(&owners->threads, NULL);
    map_clear(&owners->holders, NULL);
    map_clear(&owners->locks, NULL);
    map_clear(&owners->accounts, free_account);
    vector_free(&owners->frames);
}
