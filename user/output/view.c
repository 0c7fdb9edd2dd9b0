#include "output/view.h"

#include <fnmatch.h>

#include "base/text.h"
#include "output/labels.h"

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

static bool any_matches(const pattern_list *patterns, const char *name, const char *label)
{
    vector_for_each (pattern, patterns)
        if (matches(*pattern, name) || matches(*pattern, label))
            return true;
    return false;
}

static struct shown show(struct view *view, const char *name, const char *label, enum frame_kind kind)
{
    return (struct shown){
        .label = pool_intern_text(&view->labels, *label ? label : "?"),
        .kind = (uint8_t)kind,
        .is_plumbing = !frame_kind_is_java(kind) &&
                       (strcmp(name, "call_stub") == 0 || text_starts_with(name, "JavaCalls::") ||
                        strcmp(name, "os::os_exception_wrapper") == 0),
        .is_probe =
            kind == FRAME_KERNEL && (text_starts_with(name, "bpf_prog_") || strstr(name, "bpf_trace_") ||
                                     text_starts_with(name, "__traceiter_")),
        .is_included = any_matches(&view->options->included, name, label),
        .is_excluded = any_matches(&view->options->excluded, name, label),
    };
}

static void work_out_frame(struct view *view, frame_id id)
{
    const struct frame *frame = names_get_frame(&view->profile->names, id);
    char *name = label_name(&view->profile->names, frame);
    char *label = label_decorate(name, frame, view->options->with_lines, view->options->with_kinds);
    struct shown *shown = &view->frames[id];

    *shown = show(view, name, label, frame->kind);
    shown->name =
        frame_kind_is_java(frame->kind) && *name ? pool_intern_text(&view->labels, name) : shown->label;
    shown->line = frame->line;
    free(name);
    free(label);
}

static inline const struct shown *show_frame(struct view *view, frame_id id)
{
    if (!view->frames[id].label)
        work_out_frame(view, id);
    return &view->frames[id];
}

/* Takes the text. */
static const struct shown *show_root(struct view *view, struct shown *shown, char *text)
{
    *shown = show(view, text, text, FRAME_MARKER);
    shown->name = shown->label;
    free(text);
    return shown;
}

const struct shown *view_thread(struct view *view, thread_id thread)
{
    struct shown *shown = &view->threads[thread];
    return shown->label ? shown : show_root(view, shown, label_thread(view->profile, thread));
}

const struct shown *view_process(struct view *view, process_id process)
{
    struct shown *shown = &view->processes[process];
    return shown->label ? shown : show_root(view, shown, label_process(view->profile, process));
}

const struct shown *view_state(struct view *view, struct thread_state state)
{
    struct shown *shown = &view->states[state.jvm][state.reason][state.kernel];
    return shown->label ? shown : show_root(view, shown, label_state(state));
}

static const struct shown *view_event(struct view *view, uint32_t event)
{
    struct shown *shown = &view->events[event];
    return shown->label ? shown
                        : show_root(view, shown, label_event(&view->profile->facts.events.items[event]));
}

/* Lines from a collapsed file come back as they were, with a root or without. */
bool view_has_event_root(const struct view *view, uint32_t index)
{
    const struct event_list *events = &view->profile->facts.events;
    const struct event *event = &events->items[index];

    return event->is_from_collapsed ? strcmp(event->name, UNNAMED_EVENT) != 0 : events->count > 1;
}

size_t view_roots(struct view *view, size_t entry, const struct shown *roots[VIEW_MAX_ROOTS])
{
    const struct profile_key *key = profile_key_at(view->profile, entry);
    size_t count = 0;

    if (view_has_event_root(view, key->event))
        roots[count++] = view_event(view, key->event);
    if (view->options->by_process && key->process)
        roots[count++] = view_process(view, key->process);
    if (view->options->by_thread && key->thread)
        roots[count++] = view_thread(view, key->thread);
    if (view->options->by_state && !key->state.is_unknown)
        roots[count++] = view_state(view, key->state);
    return count;
}

static bool passes_filters(struct view *view, size_t entry, const frame_list *frames)
{
    const struct shown *roots[VIEW_MAX_ROOTS];
    bool is_included = !view->options->included.count, is_excluded = false;

    if (is_included && !view->options->excluded.count)
        return true;
    for (size_t i = view_roots(view, entry, roots); i--;) {
        is_included |= roots[i]->is_included;
        is_excluded |= roots[i]->is_excluded;
    }
    vector_for_each (frame, frames) {
        is_included |= view->frames[*frame].is_included;
        is_excluded |= view->frames[*frame].is_excluded;
    }
    return is_included && !is_excluded;
}

bool view_stack(struct view *view, size_t entry, frame_list *frames)
{
    const struct profile_key *key = profile_key_at(view->profile, entry);
    frame_list *stack = &view->expanded;
    size_t top = 0, java_end = 0; /* one past the outermost Java frame */

    stacks_expand(&view->profile->stacks, key->stack, stack);
    for (size_t i = 0; i < stack->count; i++) {
        const struct shown *shown = show_frame(view, stack->items[i]);
        java_end = frame_kind_is_java(shown->kind) ? i + 1 : java_end;
        /* A thread that leaves the CPU is sampled from inside hotwalk's own probe. */
        top = shown->is_probe && key->state.kernel != KERNEL_RUNNING ? i + 1 : top;
    }

    bool trims = java_end && !view->options->with_all_frames;
    frames->count = 0;
    vector_reserve(frames, stack->count + 1);
    if (top < stack->count && view->frames[stack->items[top]].kind == FRAME_CLASS)
        frames->items[frames->count++] = stack->items[top++];
    if (key->state.kernel == KERNEL_RUNNABLE && !view->profile->facts.is_imported)
        frames->items[frames->count++] = view->run_queue;
    for (size_t i = top; i < stack->count; i++) {
        const struct shown *shown = &view->frames[stack->items[i]];
        if (!trims || shown->kind == FRAME_MARKER || (i < java_end && (!shown->is_plumbing || i == 0)))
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
        .threads = alloc_zeroed(pool_last_id(&profile->threads) + 1, sizeof(struct shown)),
        .processes = alloc_zeroed(pool_last_id(&profile->processes) + 1, sizeof(struct shown)),
        .run_queue = run_queue,
    };
    show_frame(view, run_queue);
}

void view_close(struct view *view)
{
    pool_free(&view->labels);
    free(view->frames);
    free(view->threads);
    free(view->processes);
    vector_free(&view->expanded);
}
