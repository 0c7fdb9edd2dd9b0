#include "analysis/charges.h"

#include "base/json.h"

struct detail {
    text_id method;
    text_id callee; /* 0 for the method's own code */
    string_id file;
    uint32_t line;
};

text_id charges_find_callee(const struct view *view, const frame_list *frames, size_t own)
{
    while (own--) {
        const struct shown *shown = view_frame(view, frames->items[own]);
        if (frame_kind_is_java(shown->kind) && !shown->is_generated)
            return shown->name;
    }
    return 0;
}

void charges_add(struct charges *charges, struct roles *roles, size_t entry, const frame_list *frames,
                 size_t own, uint64_t value)
{
    const struct view *view = roles->view;
    const struct names *names = &view->profile->names;
    const struct shown *shown = view_frame(view, frames->items[own]);
    struct detail detail = {
        shown->name, charges_find_callee(view, frames, own),
        names_get_function(names, names_get_frame(names, frames->items[own])->function)->source_file,
        shown->line};
    uint32_t id = pool_intern(&charges->details, &detail, sizeof(detail));

    if (id > charges->detail_values.count)
        vector_push(&charges->detail_values, 0);
    charges->detail_values.items[id - 1] += value;
    for (size_t i = own; i < frames->count; i++)
        if (roles_is_own(roles, frames->items[i]))
            tally_add(&charges->methods, view_frame(view, frames->items[i])->name, entry, value, i == own);
}

void charges_describe(const struct charges *charges, const struct view *view, text_id method, json_t *row)
{
    const struct detail *largest = &(struct detail){0};
    uint64_t most = 0;

    for (uint32_t id = 1; id <= pool_last_id(&charges->details); id++) {
        const struct detail *detail = pool_bytes(&charges->details, id);
        if (detail->method == method && charges->detail_values.items[id - 1] > most) {
            most = charges->detail_values.items[id - 1];
            largest = detail;
        }
    }
    json_object_set_new(row, "file", json_printable(names_get_string(&view->profile->names, largest->file)));
    json_set_number(row, "line", largest->line);
    json_object_set_new(row, "callee", json_string(view_text(view, largest->callee)));
}

void charges_free(struct charges *charges)
{
    tally_free(&charges->methods);
    pool_free(&charges->details);
    vector_free(&charges->detail_values);
}
