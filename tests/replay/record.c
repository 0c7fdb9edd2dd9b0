/* Profiles a JVM until it has seen a whole stack for each case, and saves those as a fixture. Prints "CASE
 * STACK" for each. Usage: record-fixture PID SECONDS INTERVAL_US FILE CASE=REGEX... A regular expression is
 * matched against the collapsed stack, followed by words that begin with @. */
#include <regex.h>

#include "base/clock.h"
#include "events/table.h"
#include "record/recording.h"
#include "tests/replay/fixture.h"

enum { LARGEST_STACK = 16 << 10 };

struct wanted {
    const char *name;
    regex_t pattern;
};

struct recorder {
    struct profile profile;
    struct fixture fixture;
    struct replayer replayer;
    VECTOR(struct wanted) wanted;
};

static const char *describe_top(const struct site *site, uint64_t pc)
{
    if (!site || !site->blob)
        return site && site->details->rule_count ? "native" : "other";
    if (site->blob->kind == BLOB_INTERPRETER)
        return site->kind == SITE_INTERPRETED ? "bytecode"
               : site->kind == SITE_BY_RULE   ? "frameless-interpreter"
                                              : "interpreter-entry";
    if (site->blob->kind != BLOB_NMETHOD)
        return site->blob->kind == BLOB_NATIVE_WRAPPER ? "wrapper" : "stub";
    if (site->kind == SITE_FIXED_FRAME)
        return pc < site->blob->frame_complete ? "entry-barrier" : "body";
    return pc < site->blob->frame_complete ? "prologue" : "epilogue";
}

static char *describe_sample(const struct target *target, const struct snapshot *snapshot, const char *stack)
{
    const struct map *sites = &target_walker(target)->sites.by_key;
    uint64_t pc = snapshot->registers.value[REGISTER_PC], word;
    bool has_handler = false;

    for (uint64_t address = snapshot->registers.value[ARCH_HOST->sp];
         region_read(&snapshot->stack, address, &word); address += 8) {
        const struct site *site = map_get(sites, site_key(word, false));
        has_handler |= site && site->kind == SITE_DEOPT_HANDLER;
    }
    return alloc_printf("%s @%s%s%s%s", stack, describe_top(map_get(sites, site_key(pc, true)), pc),
                        has_handler ? " @deopt-handler" : "", snapshot->vframe_array.size ? " @vframes" : "",
                        snapshot->chunk_count ? " @chunks" : "");
}

/* A stack holds scraps of paths and other text, which have no place in a fixture. */
static void erase_text(const struct region *region)
{
    enum { SHORTEST_TEXT = 8 };
    uint8_t *bytes = (uint8_t *)region->bytes;

    for (size_t end = 0, start = 0; end <= region->size; end++) {
        if (end < region->size && bytes[end] >= ' ' && bytes[end] <= '~')
            continue;
        if (end - start >= SHORTEST_TEXT)
            memset(bytes + start, 0, end - start);
        start = end + 1;
    }
}

static bool keep(struct recorder *recorder, struct target *target, const struct snapshot *live,
                 const char *name, const char *stack)
{
    json_t *encoded = snapshot_encode(live);
    struct snapshot snapshot;

    if (!recorder->fixture.live_memory) {
        recorder->fixture.live_memory = target_memory(target);
        recorder->fixture.live_natives = libraries_natives(target_libraries(target));
        replayer_init(&recorder->replayer, &recorder->fixture);
    }
    snapshot_decode(&snapshot, encoded);
    erase_text(&snapshot.stack);
    char *replayed = replayer_walk(&recorder->replayer, &snapshot);
    /* The JVM has moved on since the fixture read some of its memory. */
    bool is_same = strcmp(replayed, stack) == 0;
    if (is_same) {
        json_object_set_new(recorder->fixture.snapshots, name, snapshot_encode(&snapshot));
        printf("%s %s\n", name, stack);
    }
    free(replayed);
    snapshot_release(&snapshot);
    json_decref(encoded);
    return is_same;
}

static void observe(void *context, const struct walked_sample *walked)
{
    const struct snapshot *snapshot = walked->snapshot;
    struct target *target = walked->target;
    struct recorder *recorder = context;

    if (walked->result.outcome != WALK_WHOLE || snapshot->stack.size > LARGEST_STACK ||
        !snapshot->thread.size)
        return;
    char *stack = collapse(&recorder->profile.names, walked->frames->items, walked->frames->count);
    char *description = describe_sample(target, snapshot, stack);
    vector_for_each (wanted, &recorder->wanted) {
        if (regexec(&wanted->pattern, description, 0, NULL, 0) == 0 &&
            keep(recorder, target, snapshot, wanted->name, stack)) {
            regfree(&wanted->pattern);
            *wanted = recorder->wanted.items[--recorder->wanted.count];
            break;
        }
    }
    free(description);
    free(stack);
}

int main(int argc, char **argv)
{
    static struct recorder recorder;

    if (argc < 6)
        return EXIT_FAILURE;
    for (int i = 5; i < argc; i++) {
        struct wanted wanted = {.name = strsep(&argv[i], "=")};
        if (!argv[i] || regcomp(&wanted.pattern, argv[i], REG_EXTENDED | REG_NOSUB))
            return EXIT_FAILURE;
        vector_push(&recorder.wanted, wanted);
    }
    fixture_init(&recorder.fixture, ARCH_HOST);
    struct recording_options options = {.observe = observe, .observer_context = &recorder};
    event_table_choose("cpu", &options.events);
    options.events.items[0].interval = strtoull(argv[3], NULL, 10) * MICROSECOND;
    struct recording *recording = recording_new(&recorder.profile, &options);
    if (!recording || target_set_add_jvm(recording_targets(recording), (pid_t)strtol(argv[1], NULL, 10)) ||
        recording_start(recording))
        return EXIT_FAILURE;

    uint64_t end = clock_now() + strtoull(argv[2], NULL, 10) * SECOND;
    while (recorder.wanted.count && clock_now() < end &&
           recording_run(recording, clock_now() + SECOND / 4, -1) == RECORDING_RUNS)
        continue;
    vector_for_each (wanted, &recorder.wanted)
        fprintf(stderr, "not seen: %s\n", wanted->name);
    return fixture_save(&recorder.fixture, argv[4]) ? EXIT_SUCCESS : EXIT_FAILURE;
}
