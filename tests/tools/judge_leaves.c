/* Profiles a JVM that runs with DebugNonSafepoints, and walks each sample in Java code a second time with the
 * records between safepoints hidden. Prints a line of JSON for each, with both stacks as [method, line], leaf
 * first, and then one with the names of the methods. With "examples", it adds what the weights are fitted to.
 * Usage: judge-leaves PID SECONDS INTERVAL_US [examples] */
#include <inttypes.h>
#include <jansson.h>

#include "analysis/frame_text.h"
#include "base/clock.h"
#include "events/table.h"
#include "record/recording.h"
#include "tests/tools/hidden_records.h"
#include "tests/tools/leaf_examples.h"

struct judge {
    struct profile profile;
    struct jvm *jvm; /* a second view of the same JVM */
    struct walker walker;
    frame_list frames;
    bool prints_examples;
    struct map seen; /* the functions that have been printed */
};

static void print_stack(struct judge *judge, const frame_list *frames)
{
    const char *separator = "";

    vector_for_each (id, frames) {
        const struct frame *frame = names_get_frame(&judge->profile.names, *id);
        if (!frame_kind_is_java(frame->kind))
            continue;
        printf("%s[%u,%u]", separator, frame->function, frame->line);
        separator = ",";
        if (!map_get(&judge->seen, frame->function))
            map_put(&judge->seen, frame->function, alloc_copy(frame, sizeof(*frame)));
    }
}

static void print_names(struct judge *judge)
{
    json_t *names = json_object();
    char key[16];

    map_for_each (struct frame, frame, &judge->seen) {
        char *name = frame_text_name(&judge->profile.names, frame);
        snprintf(key, sizeof(key), "%u", frame->function);
        json_object_set_new(names, key, json_string(name));
        free(name);
    }
    json_dumpf(names, stdout, JSON_COMPACT);
    putchar('\n');
    json_decref(names);
}

static bool attach(struct judge *judge, struct target *target)
{
    struct natives *natives = libraries_natives(target_libraries(target));
    char problem[LAYOUT_PROBLEM_SIZE];

    judge->jvm = jvm_attach(ARCH_HOST, target_memory(target), natives, &judge->profile.names, problem);
    if (!judge->jvm)
        return false;
    walker_init(&judge->walker, ARCH_HOST, target_memory(target), natives, &judge->profile.names);
    walker_set_jvm(&judge->walker, judge->jvm);
    return true;
}

static void observe(void *context, const struct walked_sample *walked)
{
    struct judge *judge = context;
    uint64_t pc = walked->snapshot->registers.value[REGISTER_PC];

    if (walked->result.outcome != WALK_WHOLE || !walked->frames->count ||
        !frame_kind_is_java(names_get_frame(&judge->profile.names, walked->frames->items[0])->kind) ||
        (!judge->jvm && !attach(judge, walked->target)))
        return;
    epochs_begin_sample(&judge->jvm->epochs, walked->snapshot);
    struct blob *blob = code_cache_find(&judge->jvm->code, pc);
    if (!blob || (blob->is_precise && !hide_records(&judge->jvm->vm, blob)))
        return;
    judge->frames.count = 0;
    if (walker_walk(&judge->walker, walked->snapshot, &judge->frames).outcome != WALK_WHOLE)
        return;

    const char *code = blob->kind != BLOB_NMETHOD ? "other" : blob->frame_kind == FRAME_C1 ? "C1" : "C2";
    printf("{\"code\":\"%s\",\"pc\":%" PRIu64 ",\"id\":%" PRIu64 ",\"truth\":[", code, pc,
           blob->identity.compile_id);
    print_stack(judge, walked->frames);
    printf("],\"inferred\":[");
    print_stack(judge, &judge->frames);
    putchar(']');
    const struct site *top = map_get(&target_walker(walked->target)->sites.by_key, site_key(pc, true));
    const struct site *hidden = map_get(&judge->walker.sites.by_key, site_key(pc, true));
    if (top && top->blob && hidden && hidden->is_coarse) {
        if (has_leftover_scope(&judge->jvm->methods, top->blob, blob, pc))
            printf(",\"leftover\":true");
        else if (judge->prints_examples)
            print_example(&judge->jvm->methods, top->blob, blob, pc);
    }
    puts("}");
}

int main(int argc, char **argv)
{
    static struct judge judge;

    if (argc < 4)
        return EXIT_FAILURE;
    judge.prints_examples = argc > 4;
    struct recording_options options = {.observe = observe, .observer_context = &judge};
    event_table_choose("cpu", &options.events);
    options.events.items[0].interval = strtoull(argv[3], NULL, 10) * MICROSECOND;
    struct recording *recording = recording_new(&judge.profile, &options);
    if (!recording || target_set_add_jvm(recording_targets(recording), (pid_t)strtol(argv[1], NULL, 10)) ||
        recording_start(recording))
        return EXIT_FAILURE;
    recording_run(recording, clock_now() + (uint64_t)(strtod(argv[2], NULL) * SECOND), -1);
    print_names(&judge);
    return EXIT_SUCCESS;
}
