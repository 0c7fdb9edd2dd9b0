#include "analysis/view.h"

#include <fnmatch.h>

#include "analysis/frame_text.h"
#include "analysis/thread_names.h"
#include "base/text.h"

#define RUN_QUEUE "[run queue]"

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

/* People write a Java name as the source has it, with dots, and may leave out the method. */
static bool matches_java(const char *pattern, const char *name)
{
    char *dotted = alloc_printf("%s", name), *wanted = alloc_printf("%s", pattern),
         *method = strrchr(dotted, '.');

    text_replace(dotted, '/', '.');
    text_replace(wanted, '/', '.');
    bool is_match = matches(wanted, dotted);
    if (method)
        *method = '\0';
    is_match |= strcmp(wanted, dotted) == 0;
    free(dotted);
    free(wanted);
    return is_match;
}

static bool any_matches(const pattern_list *patterns, const char *name, const char *label,
                        enum frame_kind kind)
{
    vector_for_each (pattern, patterns)
        if (matches(*pattern, name) || matches(*pattern, label) ||
            (frame_kind_is_java(kind) && matches_java(*pattern, name)))
            return true;
    return false;
}

bool view_chooses_thread(const struct view_options *options, const char *name)
{
    return !options->threads.count || any_matches(&options->threads, name, name, FRAME_MARKER);
}

static bool is_chosen_thread(const struct view_options *options, const char *frame)
{
    char *name = options->threads.count ? thread_name_in_frame(frame) : NULL;
    bool is_chosen = name && view_chooses_thread(options, name);

    free(name);
    return is_chosen;
}

static struct shown show(struct view *view, const char *name, const char *label, enum frame_kind kind)
{
    return (struct shown){
        .text = pool_intern_text(&view->texts, *label ? label : "?"),
        .kind = (uint8_t)kind,
        .is_plumbing = !frame_kind_is_java(kind) &&
                       (strcmp(name, "call_stub") == 0 || text_starts_with(name, "JavaCalls::") ||
                        strcmp(name, "os::os_exception_wrapper") == 0),
        .is_probe =
            kind == FRAME_KERNEL && (text_starts_with(name, "bpf_prog_") || strstr(name, "bpf_trace_") ||
                                     text_starts_with(name, "__traceiter_")),
        .is_generated = frame_kind_is_java(kind) && (strstr(name, "$$Lambda") || strstr(name, "CGLIB") ||
                                                     text_starts_with(name, "java/lang/invoke/")),
        .is_included = any_matches(&view->options->included, name, label, kind),
        .is_excluded = any_matches(&view->options->excluded, name, label, kind),
        .is_chosen_thread = kind == FRAME_MARKER && is_chosen_thread(view->options, name),
    };
}

static void work_out_frame(struct view *view, frame_id id)
{
    const struct frame *frame = names_get_frame(&view->profile->names, id);
    char *name = frame_text_name(&view->profile->names, frame);
    char *label = frame_text_decorate(name, frame, view->options->with_lines, view->options->with_kinds);
    struct shown *shown = &view->frames[id];

    *shown = show(view, name, label, frame->kind);
    shown->name =
        frame_kind_is_java(frame->kind) && *name ? pool_intern_text(&view->texts, name) : shown->text;
    shown->line = frame->line;
    free(name);
    free(label);
}

static inline const struct shown *show_frame(struct view *view, frame_id id)
{
    if (!view->frames[id].text)
        work_out_frame(view, id);
    return &view->frames[id];
}

/* Takes the text. */
static struct shown show_root(struct view *view, char *text)
{
    text = text_make_printable(text, ";");
    struct shown shown = show(view, text, text, FRAME_MARKER);

    shown.name = shown.text;
    free(text);
    return shown;
}

struct shown view_label(struct view *view, size_t entry, enum label_kind kind)
{
    uint32_t value = profile_labels_of(view->profile, profile_key_at(view->profile, entry))->values[kind];

    while (view->labels[kind].count <= value)
        vector_push(&view->labels[kind], (struct shown){0});
    struct shown *shown = &view->labels[kind].items[value];
    if (value && !shown->text)
        *shown = show_root(view, label_traits[kind].describe(view->profile, value));
    return *shown;
}

static struct shown view_event(struct view *view, uint32_t event)
{
    if (!view->events[event].text)
        view->events[event] =
            show_root(view, alloc_printf("[%s]", view->profile->facts.events.items[event].name));
    return view->events[event];
}

/* Lines from a collapsed file come back as they were, with a root or without. */
bool view_has_event_root(const struct view *view, uint32_t index)
{
    const struct event_specs *events = &view->profile->facts.events;
    const struct event_spec *event = &events->items[index];

    return event->is_from_collapsed ? strcmp(event->name, UNNAMED_EVENT) != 0 : events->count > 1;
}

size_t view_roots(struct view *view, size_t entry, struct shown roots[VIEW_MAX_ROOTS])
{
    const struct profile_key *key = profile_key_at(view->profile, entry);
    size_t count = 0;

    if (view_has_event_root(view, key->event))
        roots[count++] = view_event(view, key->event);
    for (enum label_kind kind = 0; kind < LABEL_KINDS; kind++)
        if (view->options->by_label[kind] && (roots[count] = view_label(view, entry, kind)).text)
            count++;
    return count;
}

/* A collapsed file has no labels, but may name the thread in a frame near the root. */
static bool is_of_chosen_thread(struct view *view, size_t entry, const frame_list *frames)
{
    struct shown label = view_label(view, entry, LABEL_THREAD);

    for (size_t i = frames->count; !label.text && i-- && view->frames[frames->items[i]].kind == FRAME_MARKER;)
        if (view->frames[frames->items[i]].is_chosen_thread)
            return true;
    return label.is_chosen_thread;
}

static bool passes_filters(struct view *view, size_t entry, const frame_list *frames)
{
    struct shown roots[VIEW_MAX_ROOTS];
    bool is_included = !view->options->included.count, is_excluded = false;

    if (view->options->threads.count && !is_of_chosen_thread(view, entry, frames))
        return false;
    if (is_included && !view->options->excluded.count)
        return true;
    for (size_t i = view_roots(view, entry, roots); i--;) {
        is_included |= roots[i].is_included;
        is_excluded |= roots[i].is_excluded;
    }
    vector_for_each (frame, frames) {
        is_included |= view->frames[*frame].is_included;
        is_excluded |= view->frames[*frame].is_excluded;
    }
    return is_included && !is_excluded;
}

/* Trimming drops the native frames under the outermost Java frame, and the JVM's own between Java frames. */
static bool survives_trimming(const struct shown *shown, size_t depth, size_t java_end)
{
    return shown->kind == FRAME_MARKER || (depth < java_end && (!shown->is_plumbing || depth == 0));
}

bool view_stack(struct view *view, size_t entry, frame_list *frames)
{
    const struct profile_key *key = profile_key_at(view->profile, entry);
    enum kernel_state kernel_state = label_set_state(profile_labels_of(view->profile, key)).kernel;
    frame_list *stack = &view->expanded;
    size_t top = 0, java_end = 0; /* one past the outermost Java frame */

    stacks_expand(&view->profile->stacks, key->stack, stack);
    for (size_t i = 0; i < stack->count; i++) {
        const struct shown *shown = show_frame(view, stack->items[i]);
        java_end = frame_kind_is_java(shown->kind) ? i + 1 : java_end;
        /* A thread that leaves the CPU is sampled from inside hotwalk's own probe. */
        top = shown->is_probe && kernel_state != KERNEL_RUNNING ? i + 1 : top;
    }

    bool trims = java_end && !view->options->with_all_frames;
    frames->count = 0;
    vector_reserve(frames, stack->count + 1);
    if (top < stack->count && view->frames[stack->items[top]].kind == FRAME_CLASS)
        frames->items[frames->count++] = stack->items[top++];
    if (kernel_state == KERNEL_RUNNABLE && !view->profile->facts.is_imported)
        frames->items[frames->count++] = view->run_queue;
    for (size_t i = top; i < stack->count; i++) {
        const struct shown *shown = &view->frames[stack->items[i]];
        if (!trims || survives_trimming(shown, i, java_end))
            frames->items[frames->count++] = stack->items[i];
    }
    return frames->count && passes_filters(view, entry, frames);
}

void view_open(struct view *view, struct profile *profile, const struct view_options *options)
{
    frame_id run_queue = names_plain_frame(&profile->names, FRAME_MARKER, RUN_QUEUE);

    *view = (struct view){
        .profile = profile,
        .options = options,
        .frames = alloc_zeroed(pool_last_id(&profile->names.frames) + 1, sizeof(struct shown)),
        .run_queue = run_queue,
    };
    show_frame(view, run_queue);
}

void view_close(struct view *view)
{
    pool_free(&view->texts);
    free(view->frames);
    for (enum label_kind kind = 0; kind < LABEL_KINDS; kind++)
        vector_free(&view->labels[kind]);
    vector_free(&view->expanded);
}
