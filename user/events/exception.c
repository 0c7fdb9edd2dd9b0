/* `exception`: counts Throwables as they are created, at the stack that they record, with their class as its
 * leaf. */
#include "capture/skeleton.h"
#include "events/hooked.h"

/* Fewer than for other hooks, since an exception has no interval that would thin a storm first. */
enum { EXCEPTIONS_PER_STRIDE = 256 };

static int open_event(struct active_event *event)
{
    programs_skeleton(event->context->programs)->rodata->exception_hook =
        hooked_open(event, EXCEPTIONS_PER_STRIDE);
    hooked_add_jvm_probe(event, "on_exception", JVM_FUNCTION(HOOK_EXCEPTION));
    return 0;
}

static bool is_own_method(const struct function *method, string_id name, const struct java_class *class)
{
    for (size_t i = 0; class && method->name == name && i < class->lineage_count; i++)
        if (method->owner == class->lineage[i])
            return true;
    return false;
}

/* Gives the frames that the JVM would record in a Throwable of this class, which is NULL if it is not
 * known. */
static void keep_recorded(const struct jvm *jvm, const frame_list *frames, const struct java_class *class,
                          frame_list *kept)
{
    struct names *names = jvm->vm.names;
    /* Each is skipped for as long as it repeats, and never again. */
    const string_id skipped[] = {pool_intern_text(&names->strings, "fillInStackTrace"),
                                 pool_intern_text(&names->strings, "<init>")};
    size_t stage = 0;
    bool is_in_carrier = false;

    kept->count = 0;
    vector_for_each (id, frames) {
        const struct frame *frame = names_get_frame(names, *id);
        const struct function *function = names_get_function(names, frame->function);
        if (!frame_kind_is_java(frame->kind)) {
            /* The last frame of a broken walk says why. */
            if (frame->kind == FRAME_MARKER && id == frames->items + frames->count - 1)
                vector_push(kept, *id);
            continue;
        }
        while (stage < ARRAY_LENGTH(skipped) && !is_own_method(function, skipped[stage], class))
            stage++;
        is_in_carrier |=
            names_are_one_method(names, frame->function, jvm->continuations.enter_special_function) ||
            names_are_one_method(names, frame->function, jvm->continuations.enter_function);
        if (stage == ARRAY_LENGTH(skipped) && !is_in_carrier && !(function->flags & FUNCTION_HIDDEN))
            vector_push(kept, *id);
    }
}

static struct observation observe(struct walked_sample *walked)
{
    const struct java_class *class = walked_sample_find_class(walked, walked->sample->klass);

    keep_recorded(target_jvm(walked->target), walked->frames, class, walked->scratch);
    return walked_sample_observe_frames(
        walked,
        walked_sample_end_in_class(walked, walked->scratch, walked_sample_class_frame(walked, class)));
}

static void take_sample(struct active_event *event, struct walked_sample *walked, bool is_wanted)
{
    if (is_wanted)
        hooked_add(event, walked->sample,
                   hooked_has_class(walked) ? observe(walked) : walked_sample_observe(walked));
}

const struct event_type exception_event = {
    .traits.name = "exception",
    .traits.title = "Exception",
    .traits.description = "where exceptions are created, by class",
    .traits.when_empty = "no exception with a stack trace was created",
    .traits.unit = UNIT_COUNT,
    .traits.interval = 1,
    .traits.sample_type = "exceptions",
    .traits.jfr_types = {{.name = "jdk.JavaExceptionThrow",
                          .label = "Exceptions created",
                          .fields = {JFR_FIELDS_OF_INSTANT,
                                     {"message", JFR_VALUE_NO_TEXT},
                                     {"thrownClass", JFR_VALUE_CLASS},
                                     {"count", JFR_VALUE_WEIGHT}}}},
    .open = open_event,
    .wants = hooked_wants,
    .take_sample = take_sample,
};
