#include <inttypes.h>

#include "output/quality_text.h"
#include "output/tally.h"
#include "output/writers.h"

enum { SHOWN_ROWS = 30 };
/* The labels' tables follow, the last kind first. */
enum { METHODS, CLASSES, TABLE_COUNT = CLASSES + 1 + LABEL_KINDS };

static enum label_kind label_of_table(size_t table)
{
    return (enum label_kind)(TABLE_COUNT - 1 - table);
}

static const char *heading_of(size_t table)
{
    return table > CLASSES ? label_traits[label_of_table(table)].name : table == CLASSES ? "class" : "method";
}

static void print_table(FILE *stream, const struct view *view, struct tally *tally, const char *unit,
                        const char *heading)
{
    tally_sort(tally, false);
    if (tally->total)
        fprintf(stream, "\n%7s %7s %13s  %s\n", "self", "total", unit, heading);
    for (size_t i = 0; i < tally->counts.count && i < SHOWN_ROWS && tally->counts.items[i].self; i++) {
        const struct count *count = &tally->counts.items[i];
        fprintf(stream, "%6.2f%% %6.2f%% %13" PRIu64 "  %s\n", tally_percent(tally, count->self),
                tally_percent(tally, count->total), count->self, view_text(view, count->text));
    }
}

static void count_event(struct view *view, uint32_t event, struct tally tallies[TABLE_COUNT])
{
    frame_list frames = {0};

    for (size_t entry = 0; entry < view->profile->values.count; entry++) {
        const struct profile_key *key = profile_key_at(view->profile, entry);
        uint64_t value = view_value(view, entry);
        if (key->event != event || !view_stack(view, entry, &frames))
            continue;
        tally_add_stack(&tallies[METHODS], view, entry, &frames);
        if (view_frame(view, frames.items[0])->kind == FRAME_CLASS)
            tally_add(&tallies[CLASSES], view_frame(view, frames.items[0])->text, entry, value, true);
        for (size_t table = CLASSES + 1; table < TABLE_COUNT; table++) {
            enum label_kind kind = label_of_table(table);
            bool is_listed = view->options->by_label[kind] && label_traits[kind].is_listed_in_summary;
            text_id text = is_listed ? view_label(view, entry, kind).text : 0;
            if (text)
                tally_add(&tallies[table], text, entry, value, true);
        }
    }
    vector_free(&frames);
}

void write_summary(FILE *stream, struct view *view)
{
    const struct profile_facts *facts = &view->profile->facts;

    for (uint32_t index = 0; index < facts->events.count; index++) {
        const struct event_spec *event = &facts->events.items[index];
        char *title = describe_profile(view->profile, event), *timing = describe_timing(facts, event);
        struct tally tallies[TABLE_COUNT] = {0};

        fprintf(stream, "%s%s%s%s\n", index ? "\n" : "", title, *timing ? ": " : "", timing);
        quality_print(stream, facts, index, TOPIC_COUNTS);
        count_event(view, index, tallies);
        for (size_t table = 0; table < TABLE_COUNT; table++) {
            print_table(stream, view, &tallies[table],
                        view_sums_weights(view, event) ? (const char *[]){"count", "ns", "bytes"}[event->unit]
                                                       : "samples",
                        heading_of(table));
            tally_free(&tallies[table]);
        }
        free(title);
        free(timing);
    }
}
