#include "agent/history.h"

#include "input/input.h"

enum { MAX_SIZE = 32 << 20 };

struct stored_period {
    struct period period;
    byte_list pprof;
};

static void drop_oldest(struct history *history)
{
    struct stored_period *oldest = history->periods.items;

    history->size -= oldest->pprof.count;
    vector_free(&oldest->pprof);
    memmove(oldest, oldest + 1, --history->periods.count * sizeof(*oldest));
}

/* Whether the periods after the oldest still span the history's length. There must be at least two. */
static bool is_covered_without_oldest(const struct history *history, const struct period *newest)
{
    return history->periods.items[1].period.start + history->length <= newest->start + newest->length;
}

void history_add(struct history *history, struct view *view)
{
    struct stored_period stored = {view->profile->facts.period, .pprof = wire_gzip(encode_pprof(view))};

    vector_push(&history->periods, stored);
    history->size += stored.pprof.count;
    while (history->periods.count > 1 &&
           (history->size > MAX_SIZE || is_covered_without_oldest(history, &stored.period)))
        drop_oldest(history);
}

void history_read(const struct history *history, uint64_t from, uint64_t to, struct profile *profile)
{
    vector_for_each (stored, &history->periods) {
        uint64_t middle = stored->period.start + stored->period.length / 2;
        struct input input;
        if (middle < from || middle > to)
            continue;
        if (input_unpack(&input, "the history", stored->pprof.items, stored->pprof.count) == 0)
            input_read(&input, profile);
        input_free(&input);
    }
}

void history_free(struct history *history)
{
    while (history->periods.count)
        drop_oldest(history);
    vector_free(&history->periods);
}
