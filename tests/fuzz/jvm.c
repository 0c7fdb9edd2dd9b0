/* Replays the fixture that FIXTURE names, with the input as a list of changes to a snapshot and to what is
 * read. With TABLES set, the JVM's tables and start-up structures are read anew, and changed too. */
#include "hotspot/monitors.h"
#include "hotspot/objects.h"
#include "tests/fuzz/fuzz.h"
#include "tests/replay/fixture.h"

enum place { IN_READ, IN_STACK, IN_THREAD, IN_CHUNK, IN_VFRAMES, IN_REGISTERS, FAILED_READ, PLACE_COUNT };

struct change {
    uint8_t place, is_sum;
    uint16_t which, offset;
    uint8_t bytes[2];
};

struct tampering {
    struct memory memory;
    struct fixture fixture;
    const uint8_t *changes;
    size_t change_count, read_count;
};

static struct change change_at(const struct tampering *tampering, size_t index)
{
    struct change change;

    memcpy(&change, tampering->changes + index * sizeof(change), sizeof(change));
    change.place %= PLACE_COUNT;
    return change;
}

static void apply(struct change change, const void *bytes, size_t size)
{
    for (size_t i = 0; size && i < sizeof(change.bytes); i++) {
        uint8_t *byte = (uint8_t *)bytes + (change.offset + i) % size;
        *byte = (uint8_t)(change.bytes[i] + (change.is_sum % 2 ? *byte : 0));
    }
}

static bool read_spans(struct memory *memory, const struct span *spans, size_t count)
{
    struct tampering *tampering = (struct tampering *)memory;
    bool is_read = tampering->fixture.memory.read(&tampering->fixture.memory, spans, count);
    size_t number = tampering->read_count++;

    for (size_t i = 0; is_read && count && i < tampering->change_count; i++) {
        struct change change = change_at(tampering, i);
        const struct span *span = &spans[(size_t)(change.is_sum / 2) % count];
        if (change.which % (getenv("TABLES") ? 4096 : 512) != number)
            continue;
        if (change.place == IN_READ)
            apply(change, span->bytes, span->is_text ? strlen(span->bytes) : span->size);
        is_read = change.place != FAILED_READ;
    }
    return is_read;
}

static void tamper_with(const struct tampering *tampering, struct snapshot *snapshot)
{
    for (size_t i = 0; i < tampering->change_count; i++) {
        struct change change = change_at(tampering, i);
        const struct region *region = change.place == IN_STACK     ? &snapshot->stack
                                      : change.place == IN_THREAD  ? &snapshot->thread
                                      : change.place == IN_VFRAMES ? &snapshot->vframe_array
                                      : change.place == IN_CHUNK && snapshot->chunk_count
                                          ? &snapshot->chunks[change.which % snapshot->chunk_count]
                                          : NULL;
        if (region)
            apply(change, region->bytes, region->size);
        if (change.place == IN_REGISTERS)
            apply(change, snapshot->registers.value, sizeof(snapshot->registers.value));
    }
}

/* What thread dumps and the events with classes read after a walk. */
static void read_objects(struct jvm *jvm, const struct walker *walker, const struct snapshot *snapshot)
{
    struct objects objects = {.heap = &jvm->heap};
    object_list locked = {0};

    vector_for_each (place, &walker->places) {
        if (!place->nmethod)
            monitors_of_interpreted_frame(jvm, &snapshot->stack, place->fp, &locked);
        else if (place->scope != NO_SCOPE)
            monitors_of_scope(&jvm->heap, &snapshot->stack, place->nmethod, place->scope, place->sp,
                              place->fp, &locked);
    }
    vector_for_each (object, &locked)
        objects_describe_class(&objects, *object);
    class_cache_find(&jvm->classes, jvm->heap.string_class);
    vector_free(&locked);
    objects_free(&objects);
}

static void walk(struct tampering *tampering, struct jvm *jvm, size_t number)
{
    struct fixture *fixture = &tampering->fixture;
    void *iterator = json_object_iter(fixture->snapshots);
    frame_list frames = {0};
    struct snapshot snapshot;
    struct walker walker;

    for (number %= json_object_size(fixture->snapshots); number; number--)
        iterator = json_object_iter_next(fixture->snapshots, iterator);
    snapshot_decode(&snapshot, json_object_iter_value(iterator));
    tamper_with(tampering, &snapshot);
    walker_init(&walker, fixture->arch, &tampering->memory, &fixture->natives, jvm->vm.names);
    walker_set_jvm(&walker, jvm);
    walker.notes_places = true;
    walker_walk(&walker, &snapshot, &frames);
    read_objects(jvm, &walker, &snapshot);
    free(collapse(jvm->vm.names, frames.items, frames.count));
    walker_free(&walker);
    vector_free(&frames);
    snapshot_release(&snapshot);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct tampering tampering = {.memory.read = read_spans};
    static struct names names;
    static struct jvm *jvm;
    char problem[LAYOUT_PROBLEM_SIZE];
    bool changes_tables = getenv("TABLES");

    if (!tampering.fixture.arch && !fixture_load(&tampering.fixture, getenv("FIXTURE")))
        abort();
    tampering.changes = data + (size > 0);
    tampering.change_count = changes_tables || jvm ? (size - (size > 0)) / sizeof(struct change) : 0;
    tampering.read_count = 0;
    jvm = jvm ? jvm
              : jvm_attach(tampering.fixture.arch, &tampering.memory, &tampering.fixture.natives, &names,
                           problem);
    if (jvm)
        walk(&tampering, jvm, size ? data[0] : 0);

    tampering.change_count = 0;
    names_free(&names);
    if (changes_tables) {
        jvm_free(jvm);
        jvm = NULL;
    } else if (jvm) {
        jvm_forget_names(jvm);
    }
    return 0;
}
