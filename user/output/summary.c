#include <inttypes.h>

#include "output/quality_text.h"
#include "output/tally.h"
#include "output/writers.h"

enum { SHOWN_ROWS = 30 };
enum table { METHODS, CLASSES, THREADS, PROCESSES, TABLE_COUNT };

static void print_table(FILE *stream, const struct view *view, struct tally *tally, const char *unit,
                        const char *heading)
{
    tally_sort(tally, false);
    if (tally->total)
        fprintf(stream, "\n%7s %7s %13s  %s\n", "self", "total", unit, heading);
    for (size_t i = 0; i < tally->counts.count && i < SHOWN_ROWS && tally->counts.items[i].self; i++) {
        const struct count *count = &tally->counts.items[i];
        fprintf(stream, "%6.2f%% %6.2f%% %13" PRIu64 "  %s\n", tally_percent(tally, count->self),
                tally_percent(tally, count->total), count->self, view_label(view, count->label));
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
            tally_add(&tallies[CLASSES], view_frame(view, frames.items[0])->label, entry, value, true);
        if (view->options->by_thread && key->thread)
            tally_add(&tallies[THREADS], view_thread(view, key->thread)->label, entry, value, true);
        if (view->options->by_process && key->process)
            tally_add(&tallies[PROCESSES], view_process(view, key->process)->label, entry, value, true);
    }
    vector_free(&frames);
}

void write_summary(FILE *stream, struct view *view)
{
    const struct profile_facts *facts = &view->profile->facts;

    for (uint32_t index = 0; index < facts->events.count; index++) {
        const struct event *event = &facts->events.items[index];
        char *title = describe_profile(view->profile, event), *timing = describe_timing(facts, event);
        struct tally tallies[TABLE_COUNT] = {0};

        fprintf(stream, "%s%s%s%s\n", index ? "\n" : "", title, *timing ? ": " : "", timing);
        quality_print(stream, facts, index, TOPIC_COUNTS);
        count_event(view, index, tallies);
        for (enum table table = 0; table < TABLE_COUNT; table++) {
            print_table(stream, view, &tallies[table],
                        view_sums_weights(view, event) ? (const char *[]){"count", "ns", "bytes"}[event->unit]
                                                       : "samples",
                        (const char *[]){"method", "class", "thread", "process"}[table]);
            tally_free(&tallies[table]);
        }
        free(title);
        free(timing);
    }
}
