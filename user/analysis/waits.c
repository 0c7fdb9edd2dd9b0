#include "analysis/waits.h"

#include "base/json.h"

enum { LONGEST_WAITS = 5, LOCKS = 5, THREADS_PER_LOCK = 3 };

static json_t *list_java_frames(struct view *view, const frame_list *frames)
{
    json_t *names = json_array();

    vector_for_each (frame, frames) {
        const struct shown *shown = view_frame(view, *frame);
        const char *name = view_text(view, shown->name);
        if (shown->kind == FRAME_CLASS || (frame_kind_is_java(shown->kind) && !shown->is_generated))
            json_array_append_new(names, json_take_text(shown->line ? alloc_printf("%s:%u", name, shown->line)
                                                                    : alloc_printf("%s", name)));
    }
    return names;
}

static json_t *describe_wait(struct roles *roles, size_t entry, const frame_list *frames)
{
    struct view *view = roles->view;
    struct period wait = profile_longest_wait(view->profile, entry);
    frame_list under_own = *frames;
    size_t own = roles_of_stack(roles, entry, frames).own;

    under_own.count = own < frames->count ? own : 0;
    json_t *library_frames = list_java_frames(view, &under_own);
    json_t *row = json_pack(
        "{s:I, s:I, s:s, s:o, s:I}", "length_ns", (json_int_t)wait.length, "start_ns", (json_int_t)wait.start,
        "thread", view_text(view, view_label(view, entry, LABEL_THREAD).text), "frames",
        list_java_frames(view, frames), "library_frames", (json_int_t)json_array_size(library_frames));
    json_decref(library_frames);
    return row;
}

struct ranked_wait {
    uint64_t length;
    size_t entry;
};

static int compare_waits(const void *a, const void *b)
{
    const struct ranked_wait *left = a, *right = b;
    return left->length != right->length ? (left->length < right->length) - (left->length > right->length)
                                         : (left->entry > right->entry) - (left->entry < right->entry);
}

json_t *waits_list_longest(struct roles *roles, uint32_t event)
{
    const struct profile *profile = roles->view->profile;
    VECTOR(struct ranked_wait) waits = {0};
    frame_list frames = {0};
    json_t *rows = json_array();

    for (size_t entry = 0; entry < profile->longest_waits.count; entry++)
        if (profile_longest_wait(profile, entry).length && profile_key_at(profile, entry)->event == event)
            vector_push(&waits, (struct ranked_wait){profile_longest_wait(profile, entry).length, entry});
    vector_sort(&waits, compare_waits);
    for (size_t i = 0; i < waits.count && json_array_size(rows) < LONGEST_WAITS; i++)
        if (view_stack(roles->view, waits.items[i].entry, &frames) &&
            !roles_of_stack(roles, waits.items[i].entry, &frames).is_idle)
            json_array_append_new(rows, describe_wait(roles, waits.items[i].entry, &frames));
    vector_free(&waits);
    vector_free(&frames);
    return rows;
}

/* Frees the tally. */
static json_t *take_rows(const struct view *view, struct tally *tally)
{
    json_t *rows = json_array();

    tally_sort(tally, false);
    for (size_t i = 0; i < tally->counts.count && i < THREADS_PER_LOCK; i++)
        json_array_append_new(rows,
                              json_pack("{s:s, s:I}", "name", view_text(view, tally->counts.items[i].text),
                                        "value", (json_int_t)tally->counts.items[i].self));
    tally_free(tally);
    return rows;
}

/* "main in Shop.save", or a remark such as [no owner]. */
static text_id describe_owner(struct roles *roles, struct pools *pools, size_t entry,
                              const frame_list *frames)
{
    struct view *view = roles->view;
    size_t own = roles_of_stack(roles, entry, frames).own;
    text_id thread = pools_row_of(
        pools, profile_labels_of(view->profile, profile_key_at(view->profile, entry))->values[LABEL_THREAD]);
    text_id place =
        view_frame(view, frames->items[own < frames->count ? own : tally_find_leaf(view, entry, frames)])
            ->name;
    char *text =
        alloc_printf("%s%s%s", view_text(view, thread), thread ? " in " : "", view_text(view, place));
    text_id owner = pool_intern_text(&view->texts, text);

    free(text);
    return owner;
}

static json_t *describe_lock(struct roles *roles, struct pools *pools, uint32_t event,
                             const struct count *lock)
{
    struct view *view = roles->view;
    const struct profile *profile = view->profile;
    struct tally waiters = {0}, owners = {0};
    frame_list frames = {0};

    for (uint32_t id = 1; id <= pool_last_id(&profile->waiter_keys); id++) {
        const struct waiter_key *key = pool_bytes(&profile->waiter_keys, id);
        if (key->event == event && view_frame(view, key->lock_class)->name == lock->text)
            tally_add(&waiters, pools_row_of(pools, key->thread), id, profile->waited.items[id - 1], true);
    }
    for (size_t entry = 0; entry < profile->values.count; entry++)
        if (profile_key_at(profile, entry)->event == event && view_stack(view, entry, &frames) &&
            view_frame(view, frames.items[0])->name == lock->text)
            tally_add(&owners, describe_owner(roles, pools, entry, &frames), entry,
                      profile->values.items[entry].weight, true);
    vector_free(&frames);
    return json_pack("{s:s, s:I, s:o, s:o}", "name", view_text(view, lock->text), "value",
                     (json_int_t)lock->self, "waiters", take_rows(view, &waiters), "owners",
                     take_rows(view, &owners));
}

json_t *waits_list_locks(struct roles *roles, struct pools *pools, uint32_t event,
                         const struct tally *classes)
{
    json_t *rows = json_array();

    for (size_t i = 0; roles->view->profile->facts.events.items[event].traits->is_of_lock_owners &&
                       i < classes->counts.count && i < LOCKS;
         i++)
        json_array_append_new(rows, describe_lock(roles, pools, event, &classes->counts.items[i]));
    return rows;
}
