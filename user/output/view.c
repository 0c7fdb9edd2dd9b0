#include "output/view.h"

#include <fnmatch.h>

#include "base/text.h"
#include "output/labels.h"

struct shown {
    label_id label; /* 0 until it is worked out */
    bool is_java, is_marker, is_plumbing, is_probe, is_included, is_excluded;
};

struct builder {
    struct view *view;
    struct shown *frames, *threads;
    struct shown states[JVM_STATE_COUNT][WAIT_IO + 1][KERNEL_SLEEPING + 1], run_queue;
    frame_list stack;
    VECTOR(label_id) path;
};

/* Only * and ? are special, because brackets are common in frames. */
static bool matches(const char *pattern, const char *text)
{
    char *escaped = alloc_zeroed(strlen(pattern) + 1, 2), *out = escaped;

    for (; *pattern; pattern++) {
        if (*pattern == '[' || *pattern == '\\')
            *out++ = '\\';
        *out++ = *pattern;
    }
    bool is_match = fnmatch(escaped, text, 0) == 0;
    free(escaped);
    return is_match;
}

static bool any_matches(const pattern_list *patterns, const char *name, const char *label)
{
    vector_for_each (pattern, patterns)
        if (matches(*pattern, name) || matches(*pattern, label))
            return true;
    return false;
}

static struct shown show(struct view *view, const char *name, const char *label, enum frame_kind kind)
{
    struct shown shown = {
        .label = pool_intern_text(&view->labels, *label ? label : "?"),
        .is_java = frame_kind_is_java(kind),
        .is_marker = kind == FRAME_MARKER,
        .is_plumbing = !frame_kind_is_java(kind) &&
                       (strcmp(name, "call_stub") == 0 || text_starts_with(name, "JavaCalls::") ||
                        strcmp(name, "os::os_exception_wrapper") == 0),
        .is_probe =
            kind == FRAME_KERNEL && (text_starts_with(name, "bpf_prog_") || strstr(name, "bpf_trace_") ||
                                     text_starts_with(name, "__traceiter_")),
        .is_included = any_matches(&view->options->included, name, label),
        .is_excluded = any_matches(&view->options->excluded, name, label),
    };

    /* Without kinds, one label stands for a method however it ran. */
    if (shown.label == view->kinds.count)
        vector_push(&view->kinds,
                    (uint8_t)(shown.is_java && !view->options->with_kinds ? FRAME_COMPILED : kind));
    return shown;
}

static const struct shown *show_frame(struct builder *builder, frame_id id)
{
    struct view *view = builder->view;

    if (!builder->frames[id].label) {
        const struct frame *frame = names_get_frame(&view->profile->names, id);
        char *name = label_name(&view->profile->names, frame);
        char *label = label_decorate(name, frame, view->options->with_lines, view->options->with_kinds);
        builder->frames[id] = show(view, name, label, frame->kind);
        free(name);
        free(label);
    }
    return &builder->frames[id];
}

static const struct shown *show_thread(struct builder *builder, thread_id id)
{
    if (!builder->threads[id].label) {
        char *label = label_thread(builder->view->profile, id);
        builder->threads[id] = show(builder->view, label, label, FRAME_MARKER);
        free(label);
    }
    return &builder->threads[id];
}

static const struct shown *show_state(struct builder *builder, struct thread_state state)
{
    struct shown *shown = &builder->states[state.jvm][state.reason][state.kernel];

    if (!shown->label) {
        char *label = label_state(state);
        *shown = show(builder->view, label, label, FRAME_MARKER);
        free(label);
    }
    return shown;
}

static const struct shown *show_run_queue(struct builder *builder)
{
    if (!builder->run_queue.label)
        builder->run_queue = show(builder->view, "[run queue]", "[run queue]", FRAME_MARKER);
    return &builder->run_queue;
}

struct verdict {
    bool is_included, is_excluded;
};

static void extend_path(struct builder *builder, const struct shown *shown, struct verdict *verdict)
{
    vector_push(&builder->path, shown->label);
    verdict->is_included |= shown->is_included;
    verdict->is_excluded |= shown->is_excluded;
}

/* Returns whether the filters keep the path. */
static bool make_path(struct builder *builder, const struct profile_key *key)
{
    const struct view_options *options = builder->view->options;
    struct verdict verdict = {.is_included = !options->included.count};
    frame_list *stack = &builder->stack;

    builder->path.count = 0;
    if (options->by_thread && key->thread)
        extend_path(builder, show_thread(builder, key->thread), &verdict);
    if (options->by_state)
        extend_path(builder, show_state(builder, key->state), &verdict);

    stacks_expand(&builder->view->profile->stacks, key->stack, stack);
    size_t java_end = stack->count; /* one past the outermost Java frame */
    while (java_end && !show_frame(builder, stack->items[java_end - 1])->is_java)
        java_end--;
    bool trims = java_end && !options->with_all_frames;

    for (size_t i = stack->count; i--;) {
        const struct shown *shown = show_frame(builder, stack->items[i]);
        /* A thread that leaves the CPU is sampled from inside hotwalk's own probe. */
        if (shown->is_probe && key->state.kernel != KERNEL_RUNNING)
            break;
        if (!trims || shown->is_marker || (i < java_end && (!shown->is_plumbing || i == 0)))
            extend_path(builder, shown, &verdict);
    }
    if (key->state.kernel == KERNEL_RUNNABLE)
        extend_path(builder, show_run_queue(builder), &verdict);
    return builder->path.count && verdict.is_included && !verdict.is_excluded;
}

static int compare_rows(const void *a, const void *b, void *view)
{
    const struct view_row *left = a, *right = b;

    for (size_t i = 0; i < left->depth && i < right->depth; i++)
        if (left->labels[i] != right->labels[i])
            return strcmp(view_label(view, left->labels[i]), view_label(view, right->labels[i]));
    return (left->depth > right->depth) - (left->depth < right->depth);
}

void view_build(struct view *view, const struct profile *profile, const struct view_options *options)
{
    struct builder builder = {
        .view = view,
        .frames = alloc_zeroed(pool_last_id(&profile->names.frames) + 1, sizeof(struct shown)),
        .threads = alloc_zeroed(pool_last_id(&profile->threads) + 1, sizeof(struct shown)),
    };

    *view = (struct view){.profile = profile, .options = options};
    vector_push(&view->kinds, FRAME_MARKER); /* labels count from 1 */
    for (size_t i = 0; i < profile->values.count; i++) {
        uint64_t value =
            options->sums_weights ? profile->values.items[i].weight : profile->values.items[i].samples;
        if (!value || !make_path(&builder, profile_key_at(profile, i)))
            continue;
        uint32_t id = pool_intern(&view->paths, builder.path.items, builder.path.count * sizeof(label_id));
        if (id > view->rows.count)
            vector_push(&view->rows, (struct view_row){pool_bytes(&view->paths, id), builder.path.count, 0});
        view->rows.items[id - 1].value += value;
        view->total += value;
    }
    if (view->rows.count)
        qsort_r(view->rows.items, view->rows.count, sizeof(struct view_row), compare_rows, view);

    free(builder.frames);
    free(builder.threads);
    vector_free(&builder.stack);
    vector_free(&builder.path);
}

void view_free(struct view *view)
{
    pool_free(&view->labels);
    pool_free(&view->paths);
    vector_free(&view->kinds);
    vector_free(&view->rows);
}
