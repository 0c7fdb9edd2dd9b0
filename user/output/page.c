/* The HTML page. page/model.js reads what is written here. */
#include "analysis/paths.h"
#include "analysis/summary.h"
#include "base/clock.h"
#include "base/json.h"
#include "output/quality_text.h"
#include "output/writers.h"

#define FILE_TEXT(name) ".incbin \"user/output/page/" name "\"\n"
#define EMBED(name, texts)                                                                                   \
    __asm__(".pushsection .rodata\n" #name ":\n" texts ".byte 0\n.popsection");                              \
    extern const char name[] __attribute__((visibility("hidden")))

EMBED(page_html, FILE_TEXT("page.html"));
EMBED(page_css, FILE_TEXT("page.css"));
EMBED(page_js, FILE_TEXT("common.js") FILE_TEXT("model.js") FILE_TEXT("boxes.js") FILE_TEXT("flame.js")
                   FILE_TEXT("methods.js") FILE_TEXT("timeline.js") FILE_TEXT("page.js"));

/* A frame as the page knows it. */
struct page_frame {
    text_id text;
    uint16_t line, kind;
};

struct listed_entry {
    uint32_t path; /* 0 if the view drops it */
    text_id labels[LABEL_KINDS];
    uint32_t number; /* among those that are kept */
};

struct page {
    struct view *view;
    FILE *stream;
    struct pool page_frames;
    uint32_t *id_of_frame;
    struct paths paths;
    struct listed_entry *entries;
    uint32_t entry_count;
};

/* Five bits to a character, lowest first, from '?' on: none of them can end a script element. */
static void put(const struct page *page, uint64_t number)
{
    for (; number >= 32; number /= 32)
        putc_unlocked((int)('?' + 32 + number % 32), page->stream);
    putc_unlocked((int)('?' + number), page->stream);
}

static uint32_t list_frame(struct page *page, const struct shown *shown)
{
    struct page_frame frame = {shown->text, shown->line, shown->kind};
    return pool_intern(&page->page_frames, &frame, sizeof(frame));
}

static void list_entries(struct page *page)
{
    struct view *view = page->view;
    VECTOR(uint32_t) path = {0};
    frame_list frames = {0};

    for (size_t entry = 0; entry < view->profile->values.count; entry++) {
        const struct profile_key *key = profile_key_at(view->profile, entry);
        struct shown roots[VIEW_MAX_ROOTS];
        if (!view_stack(view, entry, &frames))
            continue;
        path.count = 0;
        vector_reserve(&path, VIEW_MAX_ROOTS + frames.count);
        /* The page shows one event at a time. */
        for (size_t i = view_has_event_root(view, key->event), count = view_roots(view, entry, roots);
             i < count; i++)
            path.items[path.count++] = list_frame(page, &roots[i]);
        while (frames.count) {
            frame_id frame = frames.items[--frames.count];
            if (!page->id_of_frame[frame])
                page->id_of_frame[frame] = list_frame(page, view_frame(view, frame));
            path.items[path.count++] = page->id_of_frame[frame];
        }
        struct listed_entry *listed = &page->entries[entry];
        listed->path = paths_add(&page->paths, path.items, path.count);
        listed->number = page->entry_count++;
        for (enum label_kind kind = 0; kind < LABEL_KINDS; kind++)
            listed->labels[kind] = view_label(view, entry, kind).text;
    }
    paths_sort(&page->paths, NULL);
    vector_free(&path);
    vector_free(&frames);
}

static size_t count_shared(const struct paths *paths, const struct path *path)
{
    size_t shared = 0;

    while (path > paths->sorted.items && shared < path->length && shared < path[-1].length &&
           path->steps[shared] == path[-1].steps[shared])
        shared++;
    return shared;
}

/* Each path is its id, how many frames it shares with the one before, how many follow, and those. */
static void put_tree(const struct page *page)
{
    size_t node_count = 0;

    put(page, pool_last_id(&page->page_frames));
    for (uint32_t id = 1; id <= pool_last_id(&page->page_frames); id++) {
        const struct page_frame *frame = pool_bytes(&page->page_frames, id);
        put(page, frame->text);
        put(page, frame->line);
        put(page, frame->kind);
    }
    vector_for_each (path, &page->paths.sorted)
        node_count += path->length - count_shared(&page->paths, path);
    put(page, node_count);
    put(page, page->paths.sorted.count);
    vector_for_each (path, &page->paths.sorted) {
        size_t shared = count_shared(&page->paths, path);
        put(page, path->id);
        put(page, shared);
        put(page, path->length - shared);
        for (size_t i = shared; i < path->length; i++)
            put(page, path->steps[i]);
    }
}

static void put_entries(const struct page *page)
{
    const struct profile *profile = page->view->profile;

    put(page, page->entry_count);
    for (size_t entry = 0; entry < profile->values.count; entry++) {
        const struct listed_entry *listed = &page->entries[entry];
        if (!listed->path)
            continue;
        put(page, listed->path);
        put(page, profile_key_at(profile, entry)->event);
        put(page, profile->values.items[entry].samples);
        put(page, profile->values.items[entry].weight);
        for (enum label_kind kind = 0; kind < LABEL_KINDS; kind++)
            put(page, listed->labels[kind]);
    }
}

/* Times are in milliseconds from the start. There are none unless some moment is shorter than the whole. */
static void put_moments(const struct page *page)
{
    const struct profile *profile = page->view->profile;
    const struct period *whole = &profile->facts.period;
    bool tells_times = false;
    size_t count = 0;

    vector_for_each (moment, &profile->moments) {
        count += page->entries[moment->entry].path != 0;
        tells_times |= moment->period.start && moment->period.length < whole->length;
    }
    put(page, tells_times ? count : 0);
    vector_for_each (moment, &profile->moments) {
        const uint64_t numbers[] = {
            page->entries[moment->entry].number,
            moment->period.start > whole->start ? (moment->period.start - whole->start) / MILLISECOND : 0,
            (moment->period.start ? moment->period.length : whole->length) / MILLISECOND,
            moment->value.samples, moment->value.weight};
        for (size_t i = 0; tells_times && page->entries[moment->entry].path && i < ARRAY_LENGTH(numbers); i++)
            put(page, numbers[i]);
    }
}

static json_t *encode_event(const struct view *view, size_t index)
{
    const struct profile_facts *facts = &view->profile->facts;
    const struct event_spec *event = &facts->events.items[index];

    return json_pack("{s:o, s:s, s:o, s:b, s:b, s:o, s:o, s:o}", "name", json_printable(event->name), "unit",
                     unit_name(event->unit), "timing", json_take_text(describe_timing(facts, event)),
                     "sumsWeights",
                     view_sums_weights(view, event) || event->unit == UNIT_BYTES ||
                         view->options->basis == BASIS_TOTALS || view->options->basis == BASIS_RATES,
                     "includesWaiting", event->traits->includes_waiting, "quality",
                     json_take_text(quality_describe(facts, index, TOPIC_COUNTS)), "inferred",
                     json_take_text(quality_describe(facts, index, TOPIC_INFERRED)), "approximate",
                     json_take_text(quality_describe(facts, index, TOPIC_APPROXIMATE)));
}

static json_t *encode_label_kinds(void)
{
    json_t *kinds = json_array();

    for (const struct label_traits *traits = label_traits; traits < label_traits + LABEL_KINDS; traits++)
        json_array_append_new(kinds, json_pack("{s:s, s:s, s:s}", "name", traits->name, "plural",
                                               traits->plural, "title", traits->title));
    return kinds;
}

/* Each is its start and its length in milliseconds, and what it was. */
static json_t *encode_pauses(const struct profile *profile)
{
    json_t *pauses = json_array();

    vector_for_each (pause, &profile->pauses) {
        const struct pause_group *what = &pause->what;
        char *text = alloc_printf("%s%s%s%s%s", pause_kind_name(what->kind), *what->name ? ": " : "",
                                  what->name, *what->cause ? ", for " : "", what->cause);
        json_array_append_new(
            pauses,
            json_pack("[f, f, o]",
                      (double)(int64_t)(pause->period.start - profile->facts.period.start) / MILLISECOND,
                      (double)pause->period.length / MILLISECOND, json_printable(text)));
        free(text);
    }
    return pauses;
}

static json_t *encode_summary(struct view *view)
{
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);

    if (!stream)
        return json_string("");
    (view->options->is_comparison ? write_changes : write_summary)(stream, view);
    fclose(stream);
    return json_take_text(text);
}

/* What each side of a comparison is divided by; null for its own total. */
static json_t *encode_divisors(const struct view_options *options)
{
    if (options->basis == BASIS_RATES)
        return json_pack("[f, f]", (double)options->durations[0], (double)options->durations[1]);
    return options->basis == BASIS_TOTALS ? json_pack("[i, i]", 1, 1) : json_null();
}

static json_t *encode_facts(struct view *view)
{
    const struct profile_facts *facts = &view->profile->facts;
    json_t *labels = json_array(), *events = json_array();

    for (text_id text = 0; text <= pool_last_id(&view->texts); text++)
        json_array_append_new(labels, json_string_nocheck(view_text(view, text)));
    for (size_t event = 0; event < facts->events.count; event++)
        json_array_append_new(events, encode_event(view, event));
    return json_pack("{s:o, s:o, s:I, s:f, s:f, s:b, s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "title",
                     json_take_text(describe_profile(view->profile, NULL)), "quality",
                     json_take_text(quality_describe_total(facts)), "shed", (json_int_t)facts->quality.shed,
                     "start", (double)facts->period.start / MILLISECOND, "length",
                     (double)facts->period.length / MILLISECOND, "isComparison", view->options->is_comparison,
                     "version", HOTWALK_VERSION, "events", events, "labels", labels, "properties",
                     encode_label_kinds(), "pauses", encode_pauses(view->profile), "summary",
                     encode_summary(view), "findings", summary_list_findings(facts, NULL), "divisors",
                     encode_divisors(view->options));
}

/* Inside a script element, any "<" could begin something that ends it. */
static int write_escaped(const char *text, size_t size, void *stream)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '<')
            fputs("\\u003c", stream);
        else
            putc_unlocked(text[i], stream);
    }
    return 0;
}

/* Copies the page up to a placeholder, and returns what follows it. */
static const char *copy_until(FILE *stream, const char *page, const char *placeholder)
{
    const char *found = strstr(page, placeholder);

    fwrite(page, 1, (size_t)(found - page), stream);
    return found + strlen(placeholder);
}

void write_page(FILE *stream, struct view *view)
{
    struct page page = {.view = view,
                        .stream = stream,
                        .id_of_frame =
                            alloc_zeroed(pool_last_id(&view->profile->names.frames) + 1, sizeof(uint32_t)),
                        .entries = alloc_zeroed(view->profile->values.count, sizeof(struct listed_entry))};

    list_entries(&page);
    json_t *facts = encode_facts(view);
    const char *rest = copy_until(stream, page_html, "/* style */");
    fputs(page_css, stream);
    rest = copy_until(stream, rest, "\"facts go here\"");
    json_dump_callback(facts, write_escaped, stream, JSON_COMPACT);
    rest = copy_until(stream, rest, "numbers go here");
    put_tree(&page);
    put_entries(&page);
    put_moments(&page);
    rest = copy_until(stream, rest, "/* script */");
    fputs(page_js, stream);
    fputs(rest, stream);

    json_decref(facts);
    pool_free(&page.page_frames);
    paths_free(&page.paths);
    free(page.id_of_frame);
    free(page.entries);
}
