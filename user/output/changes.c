/* The table of `hotwalk diff`. Each side counts as a share of its own total. */
#include <inttypes.h>
#include <math.h>

#include "output/quality_text.h"
#include "output/tally.h"
#include "output/writers.h"

enum { SHOWN_ROWS = 30 };

struct change {
    text_id text;
    double old_self, new_self, total;
};

static int compare_changes(const void *a, const void *b)
{
    const struct change *left = a, *right = b;
    double difference = fabs(right->new_self - right->old_self) - fabs(left->new_self - left->old_self);

    if (difference == 0)
        difference = fabs(right->total) - fabs(left->total);
    return difference == 0  ? (left->text > right->text) - (left->text < right->text)
           : difference > 0 ? 1
                            : -1;
}

void write_changes(FILE *stream, struct view *view)
{
    struct tally sides[2] = {0}, *old = &sides[0], *new = &sides[1];
    VECTOR(struct change) changes = {0};
    frame_list frames = {0};

    for (size_t entry = 0; entry < view->profile->values.count; entry++)
        if (view_stack(view, entry, &frames))
            tally_add_stack(&sides[profile_key_at(view->profile, entry)->event != 0], view, entry, &frames);
    for (text_id text = 1; text <= pool_last_id(&view->texts); text++) {
        struct count before = *tally_at(old, text), after = *tally_at(new, text);
        struct change change = {text, tally_percent(old, before.self), tally_percent(new, after.self),
                                tally_percent(new, after.total) - tally_percent(old, before.total)};
        if (change.old_self != change.new_self || change.total != 0)
            vector_push(&changes, change);
    }
    vector_sort(&changes, compare_changes);

    char *title = describe_profile(view->profile, NULL);
    fprintf(stream,
            "%s\nTotals: %" PRIu64 " old, %" PRIu64 " new. Changes are in points of each one's share.\n",
            title, old->total, new->total);
    for (size_t side = 0; side < view->profile->facts.events.count; side++)
        quality_print(stream, &view->profile->facts, side, TOPIC_INFERRED);
    fprintf(stream, "\n%8s %8s %8s %8s  %s\n", "self", "old", "new", "total", "method");
    for (size_t i = 0; i < changes.count && i < SHOWN_ROWS; i++) {
        const struct change *change = &changes.items[i];
        fprintf(stream, "%+8.2f %7.2f%% %7.2f%% %+8.2f  %s\n", change->new_self - change->old_self,
                change->old_self, change->new_self, change->total, view_text(view, change->text));
    }
    free(title);
    vector_free(&changes);
    vector_free(&frames);
    tally_free(old);
    tally_free(new);
}
