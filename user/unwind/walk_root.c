/* With glibc the unwind table marks a thread's first frame. musl has no such table, and the functions that
 * call main and a thread's entry never return, so tracing finds no way out of them either, or runs on into
 * the next function. They are known by where their frames lie. */
#include "unwind/walk.h"

/* These leave room for a few saved registers, and hardly for another frame. */
enum { START_FRAME_SIZE = 64, THREAD_FRAME_REACH = 1 << 16 };

/* A new thread leaves clone with a result of 0 and nothing on its stack. */
static bool is_new_thread(const struct walk *walk, const struct site *site)
{
    return site->starts_threads && walk->callee == CALLEE_NONE && !walk_register(walk, walk->arch->result);
}

static const struct site *find_return_site(struct walk *walk, uint64_t address)
{
    return sites_find(walk->sites, address & walk->arch->return_address_mask, false, 0);
}

static bool has_sender(struct walk *walk, const struct site *site)
{
    struct registers sender;

    if (!site->details->rule_count)
        return false;
    rule_apply(site->details->rules[0], &walk->registers, &walk->memory, &sender);
    return registers_has(&sender, REGISTER_PC) && find_return_site(walk, sender.value[REGISTER_PC]);
}

/* The site in clone that has called this frame's function; NULL if it is not just above. */
static const struct site *find_clone(struct walk *walk)
{
    uint64_t word;

    for (uint64_t at = 0;
         at < START_FRAME_SIZE && region_read(&walk->snapshot->stack, walk_sp(walk) + at, &word);
         at += sizeof(word)) {
        const struct site *site = find_return_site(walk, word);
        if (site && site->kind == SITE_ROOT)
            return site;
    }
    return NULL;
}

bool walk_add_root(struct walk *walk, const struct site *site)
{
    uint64_t to_top = walk->snapshot->stack_top - walk_sp(walk);
    const struct site *clone = NULL;

    if (site->kind != SITE_ROOT && !is_new_thread(walk, site) && to_top) {
        /* Thread-local variables lie between a thread's first frame and the top. */
        if (!site->lacks_table || to_top > THREAD_FRAME_REACH || has_sender(walk, site) ||
            (!(clone = find_clone(walk)) && to_top > START_FRAME_SIZE))
            return false;
    }
    walk_add_frames(walk, site->frames, site->frame_count);
    if (clone)
        walk_add_frames(walk, clone->frames, clone->frame_count);
    return true;
}
