#include "profile/pauses.h"

#include <string.h>

#include "base/json.h"

const char *pause_kind_name(enum pause_kind kind)
{
    return (const char *[]){"collection", "safepoint", "throttling"}[kind];
}

static void add_to_group(struct pause_group *group, const struct pause_group *pauses)
{
    group->count += pauses->count;
    group->total += pauses->total;
    group->longest = pauses->longest > group->longest ? pauses->longest : group->longest;
}

static struct pause_group *find_group(struct pause_totals *totals, const struct pause_group *like)
{
    for (struct pause_group *group = totals->groups; group < totals->groups + totals->group_count; group++)
        if (group->kind == like->kind && strcmp(group->name, like->name) == 0 &&
            strcmp(group->cause, like->cause) == 0)
            return group;
    return NULL;
}

void pause_totals_add(struct pause_totals *totals, const struct pause_group *pauses)
{
    struct pause_group empty = *pauses, *group = find_group(totals, pauses);

    empty.count = empty.total = empty.longest = 0;
    /* The last places are kept for a group of each kind without a name. */
    if (!group && totals->group_count >= MAX_PAUSE_GROUPS - PAUSE_KINDS) {
        empty = (struct pause_group){.kind = pauses->kind};
        group = find_group(totals, &empty);
    }
    if (!group)
        *(group = &totals->groups[totals->group_count++]) = empty;
    add_to_group(group, pauses);
    for (; group > totals->groups && group[-1].total < group->total; group--) {
        struct pause_group shorter = group[-1];
        group[-1] = *group;
        *group = shorter;
    }
}

void pause_totals_merge(struct pause_totals *to, const struct pause_totals *from)
{
    for (size_t i = 0; i < from->group_count; i++)
        pause_totals_add(to, &from->groups[i]);
    to->watched += from->watched;
    to->are_partly_unknown |= from->are_partly_unknown;
}

struct pause_group pause_totals_sum(const struct pause_totals *totals, bool of_throttling)
{
    struct pause_group sum = {0};

    for (size_t i = 0; i < totals->group_count; i++)
        if ((totals->groups[i].kind == PAUSE_THROTTLING) == of_throttling)
            add_to_group(&sum, &totals->groups[i]);
    return sum;
}

static json_t *set_figures(json_t *object, const struct pause_group *group)
{
    json_set_number(object, "count", group->count);
    json_set_number(object, "total_ns", group->total);
    json_set_number(object, "longest_ns", group->longest);
    return object;
}

json_t *pause_totals_to_json(const struct pause_totals *totals)
{
    struct pause_group stops = pause_totals_sum(totals, false);
    json_t *object = set_figures(json_object(), &stops), *groups = json_array();

    for (const struct pause_group *group = totals->groups; group < totals->groups + totals->group_count;
         group++)
        json_array_append_new(
            groups, set_figures(json_pack("{s:s, s:o, s:o}", "kind", pause_kind_name(group->kind), "name",
                                          json_printable(group->name), "cause", json_printable(group->cause)),
                                group));
    json_set_number(object, "throttled_ns", pause_totals_sum(totals, true).total);
    json_set_number(object, "watched_ns", totals->watched);
    json_object_set_new(object, "partly_unknown", json_boolean(totals->are_partly_unknown));
    json_object_set_new(object, "causes", groups);
    return object;
}

void pause_totals_add_json(struct pause_totals *totals, const json_t *object)
{
    const json_t *each;
    size_t index;

    json_array_foreach (json_object_get(object, "causes"), index, each) {
        struct pause_group group = {.count = json_get_number(each, "count"),
                                    .total = json_get_number(each, "total_ns"),
                                    .longest = json_get_number(each, "longest_ns")};
        while (group.kind < PAUSE_KINDS &&
               strcmp(pause_kind_name(group.kind), json_get_text(each, "kind")) != 0)
            group.kind++;
        snprintf(group.name, sizeof(group.name), "%s", json_get_text(each, "name"));
        snprintf(group.cause, sizeof(group.cause), "%s", json_get_text(each, "cause"));
        if (group.kind < PAUSE_KINDS)
            pause_totals_add(totals, &group);
    }
    totals->watched += json_get_number(object, "watched_ns");
    totals->are_partly_unknown |= json_is_true(json_object_get(object, "partly_unknown"));
}
