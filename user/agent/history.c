#include "agent/history.h"

#include "input/input.h"

enum { MAX_SIZE = 32 << 20 };

struct past {
    struct period period;
    byte_list pprof;
};

static void drop_oldest(struct history *history)
{
    struct past *oldest = history->periods.items;

    history->size -= oldest->pprof.count;
    vector_free(&oldest->pprof);
    memmove(oldest, oldest + 1, --history->periods.count * sizeof(*oldest));
}

void history_add(struct history *history, struct view *view)
{
    struct past past = {view->profile->facts.period, .pprof = wire_gzip(encode_pprof(view))};

    vector_push(&history->periods, past);
    history->size += past.pprof.count;
    while (history->periods.count > 1 &&
           (history->size > MAX_SIZE || history->periods.items[1].period.start + history->length <=
                                            past.period.start + past.period.length))
        drop_oldest(history);
}

void history_recall(const struct history *history, uint64_t from, uint64_t to, struct profile *profile)
{
    vector_for_each (past, &history->periods) {
        uint64_t middle = past->period.start + past->period.length / 2;
        struct input input;
        if (middle < from || middle > to)
            continue;
        if (input_unpack(&input, "the history", past->pprof.items, past->pprof.count) == 0)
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
