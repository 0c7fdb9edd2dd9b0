/* Writes a profile as one chunk. A tick is a nanosecond since 1970. */
#include <endian.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "events/table.h"
#include "output/jfr_format.h"
#include "output/quality_text.h"
#include "output/writers.h"

enum { HEADER_SIZE = 68, MODIFIER_NATIVE = 0x100, NO_THREAD = INT32_MAX };
enum thread_status { STATUS_DEFAULT = 1, STATUS_RUNNABLE, STATUS_SLEEPING };
/* The JDK's reader takes a key that the chunk before had for the same constant. */
enum { KEY_GENERATIONS = 4 };

#define put(out, ...)                                                                                        \
    put_numbers(out, (const uint64_t[]){__VA_ARGS__}, ARRAY_LENGTH(((const uint64_t[]){__VA_ARGS__})))

struct listed_method {
    uint32_t class, name, descriptor, modifiers;
};

struct listed_entry {
    uint32_t stack, class;
    const struct jfr_event_type *type;
    uint64_t type_id;
    bool is_listed, is_kept;
};

struct chunk {
    struct view *view;
    const struct profile *profile;
    byte_list bytes, event;
    struct pool symbols, classes, methods, stacks;
    uint32_t *method_of_frame;
    struct listed_entry *entries;
    frame_list frames;
};

static void put_numbers(byte_list *out, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        jfr_put_number(out, numbers[i]);
}

static void put_printable(byte_list *out, const char *text)
{
    char *printable = text_printable(text, strlen(text), "");

    jfr_put_text(out, printable);
    free(printable);
}

static uint64_t key_of(const struct chunk *chunk, uint32_t id)
{
    return id ? (uint64_t)id * KEY_GENERATIONS + chunk->view->options->chunk % KEY_GENERATIONS : 0;
}

/* The terminator is kept, so that the empty symbol has an id too. */
static uint32_t list_symbol(struct chunk *chunk, const char *text)
{
    return pool_intern(&chunk->symbols, text, strlen(text) + 1);
}

static uint32_t list_class(struct chunk *chunk, const char *name)
{
    uint32_t symbol = list_symbol(chunk, name);
    return pool_intern(&chunk->classes, &symbol, sizeof(symbol));
}

static void list_method(struct chunk *chunk, frame_id id)
{
    const struct names *names = &chunk->profile->names;
    const struct frame *frame = names_get_frame(names, id);
    const struct function *function = names_get_function(names, frame->function);
    const char *signature = names_get_string(names, function->signature);
    struct listed_method method = {.class = list_class(chunk, names_get_string(names, function->owner))};

    if (frame_kind_is_java(frame->kind)) {
        method.name = list_symbol(chunk, names_get_string(names, function->name));
        method.descriptor =
            list_symbol(chunk, *signature == '(' && strchr(signature, ')') ? signature : "()V");
        method.modifiers = function->flags & FUNCTION_NATIVE ? MODIFIER_NATIVE : 0;
    } else {
        const char *label = view_text(chunk->view, view_frame(chunk->view, id)->name);
        char *name = alloc_printf(
            "%.*s", (int)(strlen(label) - (frame->kind == FRAME_KERNEL ? strlen("_[k]") : 0)), label);
        method.name = list_symbol(chunk, name);
        method.descriptor = list_symbol(chunk, frame->kind == FRAME_KERNEL ? "(Lk;)L;" : "()L;");
        method.modifiers = MODIFIER_NATIVE;
        free(name);
    }
    chunk->method_of_frame[id] = pool_intern(&chunk->methods, &method, sizeof(method));
}

static const struct listed_entry *list_entry(struct chunk *chunk, uint32_t entry)
{
    struct listed_entry *listed = &chunk->entries[entry];
    const struct names *names = &chunk->profile->names;

    if (listed->is_listed)
        return listed;
    listed->is_listed = true;
    if (!(listed->is_kept = view_stack(chunk->view, entry, &chunk->frames)))
        return listed;

    const struct profile_key *key = profile_key_at(chunk->profile, entry);
    listed->type = event_table_jfr_type(profile_event_of(chunk->profile, key),
                                        label_set_state(profile_labels_of(chunk->profile, key)).reason);
    listed->type_id = jfr_id_of(listed->type);

    const struct frame *leaf = names_get_frame(names, chunk->frames.items[0]);
    const struct function *class = names_get_function(names, leaf->function);
    size_t top = leaf->kind == FRAME_CLASS;
    if (top)
        listed->class = list_class(chunk, names_get_string(names, class->owner ? class->owner : class->name));
    for (size_t i = top; i < chunk->frames.count; i++)
        if (!chunk->method_of_frame[chunk->frames.items[i]])
            list_method(chunk, chunk->frames.items[i]);
    listed->stack = pool_intern(&chunk->stacks, chunk->frames.items + top,
                                (chunk->frames.count - top) * sizeof(frame_id));
    return listed;
}

static uint64_t number_for(const struct chunk *chunk, const struct moment *moment, enum jfr_value value)
{
    const struct label_set *labels =
        profile_labels_of(chunk->profile, profile_key_at(chunk->profile, moment->entry));
    thread_id thread = labels->values[LABEL_THREAD];

    switch (value) {
    case JFR_VALUE_START:
        return moment->period.start;
    case JFR_VALUE_TIME_SPAN:
        return moment->period.length;
    case JFR_VALUE_THREAD:
        return thread && profile_get_thread(chunk->profile, thread)->tid
                   ? profile_get_thread(chunk->profile, thread)->tid
                   : NO_THREAD;
    case JFR_VALUE_STACK:
        return key_of(chunk, chunk->entries[moment->entry].stack);
    case JFR_VALUE_CLASS:
        return key_of(chunk, chunk->entries[moment->entry].class);
    case JFR_VALUE_STATE:
        return label_set_state(labels).kernel == KERNEL_SLEEPING ? STATUS_SLEEPING : STATUS_RUNNABLE;
    case JFR_VALUE_SAMPLES:
    case JFR_VALUE_SAMPLES_AS_INT:
        return moment->value.samples;
    case JFR_VALUE_WEIGHT:
    case JFR_VALUE_WEIGHT_AS_TIME:
    case JFR_VALUE_WEIGHT_AS_BYTES:
        return moment->value.weight;
    case JFR_VALUE_NO_STATE:
        return STATUS_DEFAULT;
    /* The least long stands for a time that is not known. */
    case JFR_VALUE_NO_DURATION:
    case JFR_VALUE_NO_DATE:
        return (uint64_t)INT64_MIN;
    default:
        return 0;
    }
}

static void put_sample(struct chunk *chunk, const struct moment *moment, const struct listed_entry *listed)
{
    jfr_put_number(&chunk->event, listed->type_id);
    for (const struct jfr_field *field = listed->type->fields; field->name; field++) {
        if (field->value == JFR_VALUE_EVENT_NAME)
            put_printable(
                &chunk->event,
                profile_event_of(chunk->profile, profile_key_at(chunk->profile, moment->entry))->name);
        else
            jfr_put_number(&chunk->event, number_for(chunk, moment, field->value));
    }
    jfr_put_event(&chunk->bytes, &chunk->event);
}

static void put_moment(struct chunk *chunk, const struct moment *moment, const struct listed_entry *listed)
{
    struct moment part = *moment;

    for (uint64_t i = 0; i < (listed->type->is_per_sample ? moment->value.samples : 1); i++) {
        put_sample(chunk, &part, listed);
        part.period.start += moment->value.samples ? moment->period.length / moment->value.samples : 0;
    }
}

static void put_setting(struct chunk *chunk, const char *name, const char *value)
{
    put(&chunk->event, JFR_ACTIVE_SETTING, chunk->profile->facts.period.start, JFR_FIRST_SAMPLE_TYPE);
    put_printable(&chunk->event, name);
    put_printable(&chunk->event, value);
    jfr_put_event(&chunk->bytes, &chunk->event);
}

static void put_quality(struct chunk *chunk)
{
    const struct profile_facts *facts = &chunk->profile->facts;
    char *total = quality_describe_total(facts);

    if (*total)
        put_setting(chunk, quality_topic_key(TOPIC_COUNTS), total);
    free(total);
    for (size_t event = 0; event < facts->events.count; event++) {
        for (enum quality_topic topic = 0; topic < TOPIC_COUNT; topic++) {
            char *name = alloc_printf("%s.%s", facts->events.items[event].name, quality_topic_key(topic)),
                 *text = quality_describe(facts, event, topic);
            if (*text)
                put_setting(chunk, name, text);
            free(name);
            free(text);
        }
    }
}

static void put_context(struct chunk *chunk)
{
    const struct profile *profile = chunk->profile;
    const struct event_specs *events = &profile->facts.events;
    size_t main_event = 0;
    char interval[24];

    for (size_t i = 0; i < events->count; i++)
        main_event = events->items[i].traits->is_main_jfr_event ? i : main_event;
    if (events->count)
        put_setting(chunk, "event", events->items[main_event].name);
    for (const struct event_spec *event = events->items; event < events->items + events->count; event++) {
        snprintf(interval, sizeof(interval), "%" PRIu64, event->interval);
        put_setting(chunk, event->traits->is_main_jfr_event ? "interval" : event->name, interval);
    }
    put_quality(chunk);
    for (process_id id = 1; id <= pool_last_id(&profile->processes); id++) {
        const struct process_label *process = profile_get_process(profile, id);
        put(&chunk->event, JFR_JVM_INFORMATION, profile->facts.period.start);
        put_printable(&chunk->event, names_get_string(&profile->names, process->name));
        put(&chunk->event, process->pid);
        put_printable(&chunk->event, names_get_string(&profile->names, process->container));
        jfr_put_event(&chunk->bytes, &chunk->event);
    }
}

static void put_pause(struct chunk *chunk, const struct pause *pause)
{
    const struct pause_group *what = &pause->what;
    uint64_t start = pause->period.start, length = pause->period.length;
    uint64_t to_reach = pause->time_to_safepoint < length ? pause->time_to_safepoint : length;

    if (what->kind == PAUSE_THROTTLING) {
        put(&chunk->event, JFR_THROTTLING, start, length, what->count, what->total);
        jfr_put_event(&chunk->bytes, &chunk->event);
        return;
    }
    put(&chunk->event, JFR_SAFEPOINT_BEGIN, start, to_reach, pause->number);
    jfr_put_event(&chunk->bytes, &chunk->event);
    put(&chunk->event, JFR_VM_OPERATION, start + to_reach, length - to_reach);
    put_printable(&chunk->event, *what->name ? what->name : "Unknown");
    put(&chunk->event, true, pause->number);
    jfr_put_event(&chunk->bytes, &chunk->event);
    put(&chunk->event, JFR_SAFEPOINT_END, start + length, 0, pause->number);
    jfr_put_event(&chunk->bytes, &chunk->event);
    if (what->kind != PAUSE_COLLECTION)
        return;
    put(&chunk->event, JFR_GARBAGE_COLLECTION, start, length, pause->number % INT32_MAX);
    put_printable(&chunk->event, what->name);
    put_printable(&chunk->event, what->cause);
    put(&chunk->event, what->total, what->longest);
    jfr_put_event(&chunk->bytes, &chunk->event);
}

static void put_names(byte_list *out, enum jfr_type type, uint64_t first, const char *const *names,
                      size_t count)
{
    put(out, type, count);
    for (size_t i = 0; i < count; i++) {
        put(out, first + i);
        jfr_put_text(out, names[i]);
    }
}

static void put_thread(byte_list *out, uint64_t key, const struct thread *thread, const char *name)
{
    put(out, key);
    put_printable(out, name);
    put(out, thread->tid);
    put_printable(out, name);
    put(out, thread->tid, thread->pid);
}

/* Readers take a thread's key for its id, so a thread that was renamed has its last name. */
static void put_threads(struct chunk *chunk)
{
    const struct profile *profile = chunk->profile;
    struct pool tids = {0};
    byte_list threads = {0};

    for (thread_id id = pool_last_id(&profile->threads); id; id--) {
        const struct thread *thread = profile_get_thread(profile, id);
        uint32_t known = pool_last_id(&tids);
        if (thread->tid && pool_intern(&tids, &thread->tid, sizeof(thread->tid)) > known)
            put_thread(&threads, thread->tid, thread, names_get_string(&profile->names, thread->name));
    }
    put_thread(&threads, NO_THREAD, &(struct thread){0}, "unknown");
    put(&chunk->event, JFR_THREAD, pool_last_id(&tids) + 1);
    vector_append(&chunk->event, threads.items, threads.count);
    vector_free(&threads);
    pool_free(&tids);
}

/* Other markers may stand under that one. */
static bool is_truncated(const struct view *view, const frame_id *frames, size_t count)
{
    while (count && view_frame(view, frames[--count])->kind == FRAME_MARKER)
        if (strcmp(view_text(view, view_frame(view, frames[count])->name), "[truncated]") == 0)
            return true;
    return false;
}

static void put_stack(struct chunk *chunk, uint32_t id)
{
    /* Indexes into the names in put_constants */
    static const uint8_t frame_types[] = {[FRAME_INTERPRETED] = 0, [FRAME_COMPILED] = 1, [FRAME_INLINED] = 2,
                                          [FRAME_STUB] = 3,        [FRAME_MARKER] = 3,   [FRAME_CLASS] = 3,
                                          [FRAME_NATIVE] = 4,      [FRAME_KERNEL] = 5,   [FRAME_C1] = 6};
    const frame_id *frames = pool_bytes(&chunk->stacks, id);
    size_t count = pool_size(&chunk->stacks, id) / sizeof(*frames);

    put(&chunk->event, is_truncated(chunk->view, frames, count), count);
    for (size_t i = 0; i < count; i++) {
        const struct shown *shown = view_frame(chunk->view, frames[i]);
        put(&chunk->event, key_of(chunk, chunk->method_of_frame[frames[i]]), shown->line, 0,
            frame_types[shown->kind]);
    }
}

static void put_constant(struct chunk *chunk, enum jfr_type type, const struct pool *pool, uint32_t id)
{
    const uint32_t *ids = pool_bytes(pool, id);

    put(&chunk->event, key_of(chunk, id));
    if (type == JFR_STACK_TRACE)
        put_stack(chunk, id);
    else if (type == JFR_METHOD)
        put(&chunk->event, key_of(chunk, ids[0]), key_of(chunk, ids[1]), key_of(chunk, ids[2]), ids[3],
            false);
    else if (type == JFR_CLASS)
        put(&chunk->event, 0, key_of(chunk, ids[0]), 0, 0);
    else
        put_printable(&chunk->event, pool_bytes(pool, id));
}

static void put_constants(struct chunk *chunk)
{
    static const char *const frame_types[] = {"Interpreted", "JIT compiled", "Inlined",    "Native",
                                              "C++",         "Kernel",       "C1 compiled"};
    static const char *const states[] = {"STATE_DEFAULT", "STATE_RUNNABLE", "STATE_SLEEPING"};
    enum { FIXED_POOLS = 3, IS_FLUSH = 1 };
    const struct {
        enum jfr_type type;
        const struct pool *pool;
    } pools[] = {{JFR_STACK_TRACE, &chunk->stacks},
                 {JFR_METHOD, &chunk->methods},
                 {JFR_CLASS, &chunk->classes},
                 {JFR_SYMBOL, &chunk->symbols}};
    size_t pool_count = FIXED_POOLS;

    /* The JDK's reader refuses an empty pool. */
    for (size_t i = 0; i < ARRAY_LENGTH(pools); i++)
        pool_count += pool_last_id(pools[i].pool) > 0;
    put(&chunk->event, JFR_CONSTANTS, chunk->profile->facts.period.start, 0, 0, IS_FLUSH, pool_count);
    put_names(&chunk->event, JFR_FRAME_TYPE, 0, frame_types, ARRAY_LENGTH(frame_types));
    put_names(&chunk->event, JFR_THREAD_STATE, STATUS_DEFAULT, states, ARRAY_LENGTH(states));
    put_threads(chunk);
    for (size_t i = 0; i < ARRAY_LENGTH(pools); i++) {
        if (pool_last_id(pools[i].pool))
            put(&chunk->event, pools[i].type, pool_last_id(pools[i].pool));
        for (uint32_t id = 1; id <= pool_last_id(pools[i].pool); id++)
            put_constant(chunk, pools[i].type, pools[i].pool, id);
    }
    jfr_put_event(&chunk->bytes, &chunk->event);
}

static void fill_header(struct chunk *chunk, size_t constants_at, size_t metadata_at)
{
    static const uint8_t magic[] = {'F', 'L', 'R', 0, 0, 2, 0, 0}, has_compressed_numbers[] = {0, 0, 0, 1};
    const struct period *period = &chunk->profile->facts.period;
    const uint64_t numbers[] = {
        htobe64(chunk->bytes.count), htobe64(constants_at),  htobe64(metadata_at), htobe64(period->start),
        htobe64(period->length),     htobe64(period->start), htobe64(SECOND)};

    memcpy(mempcpy(mempcpy(chunk->bytes.items, magic, sizeof(magic)), numbers, sizeof(numbers)),
           has_compressed_numbers, sizeof(has_compressed_numbers));
}

void write_jfr(FILE *stream, struct view *view)
{
    const struct profile *profile = view->profile;
    struct chunk chunk = {.view = view,
                          .profile = profile,
                          .method_of_frame =
                              alloc_zeroed(pool_last_id(&profile->names.frames) + 1, sizeof(uint32_t)),
                          .entries = alloc_zeroed(profile->values.count, sizeof(struct listed_entry))};

    vector_reserve(&chunk.bytes, HEADER_SIZE);
    chunk.bytes.count = HEADER_SIZE;
    put_context(&chunk);
    vector_for_each (pause, &profile->pauses)
        put_pause(&chunk, pause);
    vector_for_each (moment, &profile->moments) {
        const struct listed_entry *listed = list_entry(&chunk, moment->entry);
        if (listed->is_kept)
            put_moment(&chunk, moment, listed);
    }
    size_t constants_at = chunk.bytes.count;
    put_constants(&chunk);
    size_t metadata_at = chunk.bytes.count;
    jfr_put_metadata(&chunk.bytes, profile->facts.period.start);
    fill_header(&chunk, constants_at, metadata_at);
    wire_write(stream, chunk.bytes);

    vector_free(&chunk.event);
    vector_free(&chunk.frames);
    pool_free(&chunk.symbols);
    pool_free(&chunk.classes);
    pool_free(&chunk.methods);
    pool_free(&chunk.stacks);
    free(chunk.method_of_frame);
    free(chunk.entries);
}
