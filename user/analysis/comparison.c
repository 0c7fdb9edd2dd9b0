#include "analysis/comparison.h"

#include <math.h>

#include "analysis/charges.h"
#include "base/clock.h"
#include "base/json.h"

enum { OLD, NEW, SIDES };
enum { MOST_ROWS = 30 };

/* Chance alone seldom moves a sum by this many standard deviations. */
static const double DEVIATIONS = 3;
/* A method only passes growth on if this much of it comes from one callee. */
static const double PASSED_ON = 0.75;

struct amount {
    double values[SIDES], variances[SIDES];
    size_t counted_in; /* the entry, plus one: a recursive method counts once in a stack */
};

typedef VECTOR(struct amount) amount_list;

/* The callee is the next frame that is the application's, or else what charges_find_callee gives. */
struct call {
    text_id caller, callee;
    uint32_t is_own, line;
    string_id file;
};

struct comparison {
    struct view *view;
    struct roles roles;
    struct amount total;
    double scales[SIDES];
    amount_list methods, self; /* by name */
    amount_list charges;       /* of the application's methods, without the others of them that they call */
    struct pool calls;         /* between two methods, whatever the line */
    amount_list call_amounts;
    struct pool lines; /* the same by line */
    amount_list line_amounts;
};

const char *basis_name(enum basis basis)
{
    return (const char *[]){"", "totals", "rates", "shares"}[basis];
}

static struct amount *amount_at(amount_list *list, size_t index)
{
    while (list->count <= index)
        vector_push(list, (struct amount){0});
    return &list->items[index];
}

static void add(const struct profile *profile, struct amount *amount, size_t entry)
{
    const struct profile_value *value = &profile->values.items[entry];
    size_t side = profile_key_at(profile, entry)->event != 0;

    if (amount->counted_in == entry + 1)
        return;
    amount->counted_in = entry + 1;
    amount->values[side] += (double)value->weight;
    /* The number of samples varies as a count of independent events does. */
    amount->variances[side] +=
        (double)value->weight * (double)value->weight / (double)(value->samples ? value->samples : 1);
}

static void add_calls(struct comparison *comparison, size_t entry, const frame_list *frames)
{
    const struct view *view = comparison->view;
    const struct names *names = &view->profile->names;
    size_t own = roles_of_stack(&comparison->roles, entry, frames).own;
    struct call call = {.callee = own < frames->count ? charges_find_callee(view, frames, own) : 0};

    if (own < frames->count)
        add(view->profile, amount_at(&comparison->charges, view_frame(view, frames->items[own])->name),
            entry);
    for (size_t i = own; i < frames->count; i++) {
        const struct shown *shown = view_frame(view, frames->items[i]);
        if (!roles_is_own(&comparison->roles, frames->items[i]) || shown->name == call.callee)
            continue;
        call.caller = shown->name;
        add(view->profile,
            amount_at(&comparison->call_amounts, pool_intern(&comparison->calls, &call, sizeof(call))),
            entry);
        call.line = shown->line;
        call.file =
            names_get_function(names, names_get_frame(names, frames->items[i])->function)->source_file;
        add(view->profile,
            amount_at(&comparison->line_amounts, pool_intern(&comparison->lines, &call, sizeof(call))),
            entry);
        call = (struct call){.callee = shown->name, .is_own = true};
    }
}

static void add_entry(struct comparison *comparison, size_t entry, const frame_list *frames)
{
    const struct view *view = comparison->view;
    size_t leaf = tally_find_leaf(view, entry, frames);

    add(view->profile, &comparison->total, entry);
    add(view->profile, amount_at(&comparison->self, view_frame(view, frames->items[leaf])->name), entry);
    for (size_t i = leaf; i < frames->count; i++)
        add(view->profile, amount_at(&comparison->methods, view_frame(view, frames->items[i])->name), entry);
    add_calls(comparison, entry, frames);
}

static double scaled(const struct comparison *comparison, const struct amount *amount, size_t side)
{
    return amount->values[side] * comparison->scales[side];
}

static double growth_of(const struct comparison *comparison, const struct amount *amount)
{
    return scaled(comparison, amount, NEW) - scaled(comparison, amount, OLD);
}

static double noise_of(const struct comparison *comparison, const struct amount *amount)
{
    return DEVIATIONS * hypot(comparison->scales[OLD] * sqrt(amount->variances[OLD]),
                              comparison->scales[NEW] * sqrt(amount->variances[NEW]));
}

static json_t *describe_amount(const struct comparison *comparison, const struct amount *amount)
{
    double growth = growth_of(comparison, amount), noise = noise_of(comparison, amount);

    return json_pack("{s:f, s:f, s:f, s:f, s:b}", "old", scaled(comparison, amount, OLD), "new",
                     scaled(comparison, amount, NEW), "change", growth, "noise", noise, "within_noise",
                     fabs(growth) <= noise);
}

/* The call that has grown most of each caller's, or of each callee's; by that one's name. */
static uint32_t *find_largest_calls(const struct comparison *comparison, bool by_callee)
{
    uint32_t *largest = alloc_zeroed(pool_last_id(&comparison->view->texts) + 1, sizeof(*largest));
    const struct amount *amounts = comparison->call_amounts.items;

    for (uint32_t id = 1; id <= pool_last_id(&comparison->calls); id++) {
        const struct call *call = pool_bytes(&comparison->calls, id);
        uint32_t *known = &largest[by_callee ? call->callee : call->caller];
        if (!*known || growth_of(comparison, &amounts[id]) > growth_of(comparison, &amounts[*known]))
            *known = id;
    }
    return largest;
}

/* A change moves the lines under it, so the line is the one that has most of the call on the new side. */
static const struct call *find_line(const struct comparison *comparison, const struct call *call)
{
    const struct call *found = call;
    double most = 0;

    for (uint32_t id = 1; id <= pool_last_id(&comparison->lines); id++) {
        const struct call *line = pool_bytes(&comparison->lines, id);
        if (line->caller == call->caller && line->callee == call->callee &&
            comparison->line_amounts.items[id].values[NEW] > most) {
            most = comparison->line_amounts.items[id].values[NEW];
            found = line;
        }
    }
    return found;
}

/* A call that the old side did not have is new, so there the growth begins with the caller. */
static bool only_passes_on(const struct comparison *comparison, double method_growth, uint32_t largest_call)
{
    const struct amount *amount = &comparison->call_amounts.items[largest_call];
    const struct call *call = pool_bytes(&comparison->calls, largest_call);
    double growth = growth_of(comparison, amount);

    return call->is_own && growth >= PASSED_ON * method_growth && scaled(comparison, amount, OLD) > 0;
}

struct ranked {
    double size;
    text_id name;
};

typedef VECTOR(struct ranked) ranking;

static int compare_ranked(const void *a, const void *b)
{
    const struct ranked *left = a, *right = b;
    return left->size != right->size ? (left->size < right->size) - (left->size > right->size)
                                     : (left->name > right->name) - (left->name < right->name);
}

/* Sorts the ranking, whose first names are then those of the rows. */
static json_t *list_rows(const struct comparison *comparison, ranking *ranks, const amount_list *amounts)
{
    json_t *rows = json_array();

    vector_sort(ranks, compare_ranked);
    for (size_t i = 0; i < ranks->count && i < MOST_ROWS; i++) {
        json_t *row = describe_amount(comparison, &amounts->items[ranks->items[i].name]);
        json_object_set_new(row, "name", json_string(view_text(comparison->view, ranks->items[i].name)));
        json_array_append_new(rows, row);
    }
    return rows;
}

/* With a sign of 1 those that have grown, with -1 those that have shrunk, and with 0 both. */
static json_t *list_changes(const struct comparison *comparison, const amount_list *amounts, int sign)
{
    ranking ranks = {0};

    for (text_id name = 0; name < amounts->count; name++) {
        double growth = growth_of(comparison, &amounts->items[name]),
               size = sign ? sign * growth : fabs(growth);
        if (size > 0)
            vector_push(&ranks, (struct ranked){size, name});
    }
    json_t *rows = list_rows(comparison, &ranks, amounts);
    vector_free(&ranks);
    return rows;
}

/* A program that is always busy does less of all else when one method slows down. That method's callees then
 * shrink, which hides its growth unless they are left out. */
static const struct amount *choose_origin_amount(const struct comparison *comparison, text_id name)
{
    const struct amount *total = &comparison->methods.items[name];
    const struct amount *charge = name < comparison->charges.count ? &comparison->charges.items[name] : total;
    double growth = growth_of(comparison, charge);

    return growth > noise_of(comparison, charge) && growth_of(comparison, total) < PASSED_ON * growth ? charge
                                                                                                      : total;
}

static json_t *list_origins(const struct comparison *comparison)
{
    const struct view *view = comparison->view;
    uint32_t *calls = find_largest_calls(comparison, false), *callers = find_largest_calls(comparison, true);
    ranking ranks = {0};
    amount_list amounts = {0};

    for (text_id name = 0; name < comparison->methods.count; name++) {
        vector_push(&amounts, *choose_origin_amount(comparison, name));
        double growth = growth_of(comparison, &amounts.items[name]);
        if (calls[name] && growth > 0 && !only_passes_on(comparison, growth, calls[name]))
            vector_push(&ranks, (struct ranked){growth, name});
    }
    json_t *rows = list_rows(comparison, &ranks, &amounts);
    for (size_t i = 0; i < ranks.count && i < MOST_ROWS; i++) {
        text_id name = ranks.items[i].name;
        const struct call *call = find_line(comparison, pool_bytes(&comparison->calls, calls[name]));
        text_id caller =
            callers[name] ? ((const struct call *)pool_bytes(&comparison->calls, callers[name]))->caller : 0;
        json_object_update_new(json_array_get(rows, i),
                               json_pack("{s:o, s:i, s:s, s:s}", "file",
                                         json_printable(names_get_string(&view->profile->names, call->file)),
                                         "line", (int)call->line, "callee", view_text(view, call->callee),
                                         "caller", view_text(view, caller)));
    }
    free(calls);
    free(callers);
    vector_free(&amounts);
    vector_free(&ranks);
    return rows;
}

static double scale_of(const struct comparison *comparison, size_t side)
{
    const struct view_options *options = comparison->view->options;
    double divisor = options->basis == BASIS_SHARES  ? comparison->total.values[side]
                     : options->basis == BASIS_RATES ? (double)options->durations[side] / SECOND
                                                     : 1;

    return divisor > 0 ? 1 / divisor : 0;
}

json_t *comparison_of(struct view *view)
{
    struct comparison comparison = {.view = view};
    frame_list frames = {0};

    roles_open(&comparison.roles, view);
    for (size_t entry = 0; entry < view->profile->values.count; entry++)
        if (view_stack(view, entry, &frames) &&
            (view_has_filters(view->options) || !roles_of_stack(&comparison.roles, entry, &frames).is_idle))
            add_entry(&comparison, entry, &frames);
    for (size_t side = 0; side < SIDES; side++)
        comparison.scales[side] = scale_of(&comparison, side);
    json_t *result = json_pack(
        "{s:s, s:s, s:[f, f], s:o, s:o, s:o, s:o, s:o, s:o}", "basis", basis_name(view->options->basis),
        "unit", unit_name(view->profile->facts.events.items[0].unit), "sums", comparison.total.values[OLD],
        comparison.total.values[NEW], "total", describe_amount(&comparison, &comparison.total), "application",
        json_printable(comparison.roles.packages.text), "origins", list_origins(&comparison), "grown",
        list_changes(&comparison, &comparison.methods, 1), "shrunk",
        list_changes(&comparison, &comparison.methods, -1), "self",
        list_changes(&comparison, &comparison.self, 0));

    roles_close(&comparison.roles);
    vector_free(&frames);
    vector_free(&comparison.methods);
    vector_free(&comparison.self);
    vector_free(&comparison.charges);
    vector_free(&comparison.call_amounts);
    vector_free(&comparison.line_amounts);
    pool_free(&comparison.calls);
    pool_free(&comparison.lines);
    return result;
}
