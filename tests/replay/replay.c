/* Walks a fixture's snapshots and prints "CASE STACK" for each. With ROUNDS, it then walks them that many
 * times under seeded faults, which must end without a crash or a leak. Usage: replay-fixture FILE [ROUNDS] */
#include "tests/replay/fixture.h"

static void flip_bits(const struct region *region)
{
    for (size_t i = 0; i < region->size / 512 + (region->size > 0); i++)
        ((uint8_t *)region->bytes)[(size_t)random() % region->size] ^= (uint8_t)(1 << random() % 8);
}

static void corrupt(struct snapshot *snapshot)
{
    flip_bits(&snapshot->stack);
    flip_bits(&snapshot->thread);
    flip_bits(&snapshot->vframe_array);
    for (size_t i = 0; i < snapshot->chunk_count; i++)
        flip_bits(&snapshot->chunks[i]);
    snapshot->registers.value[random() % REGISTER_COUNT] += (uint64_t)(random() % 128 - 64);
}

/* Compiled code may leave anything in the interpreter's register for the bytecode, such as another place in
 * its caller. The saved ones are among the stack's words. */
static bool ignores_bcp_register(struct replayer *replayer, struct snapshot *snapshot, uint8_t bcp,
                                 const char *expected)
{
    bool is_same = true;

    for (size_t at = 0; is_same && at + 8 <= snapshot->stack.size; at += 8) {
        for (int distance = -12; distance <= 12; distance += 24) {
            region_read(&snapshot->stack, snapshot->stack.start + at, &snapshot->registers.value[bcp]);
            snapshot->registers.value[bcp] += (uint64_t)distance;
            char *frames = replayer_walk(replayer, snapshot);
            is_same &= strcmp(frames, expected) == 0;
            free(frames);
        }
    }
    return is_same;
}

/* Walks each snapshot twice. Returns whether the second walks gave the same frames from the caches alone. */
static bool print_stacks(struct fixture *fixture, bool varies_bcp)
{
    struct replayer replayer;
    struct snapshot snapshot;
    bool is_warm = true;
    const char *name;
    json_t *encoded;

    replayer_init(&replayer, fixture);
    json_object_foreach (fixture->snapshots, name, encoded) {
        snapshot_decode(&snapshot, encoded);
        char *cold = replayer_walk(&replayer, &snapshot);
        uint64_t reads = fixture->read_count;
        char *warm = replayer_walk(&replayer, &snapshot);
        is_warm &= fixture->read_count == reads && strcmp(cold, warm) == 0;
        bool may_use_bcp = strstr(name, "logue") || strstr(name, "table-stub") || strstr(name, "unwinding");
        bool is_steady = !varies_bcp || !may_use_bcp ||
                         ignores_bcp_register(&replayer, &snapshot, fixture->arch->bcp, cold);
        printf("%s %s%s\n", name, cold, is_steady ? "" : " depends on the bcp register");
        free(cold);
        free(warm);
        snapshot_release(&snapshot);
    }
    replayer_free(&replayer);
    return is_warm;
}

static void walk_under_faults(struct fixture *fixture, uint64_t reads_per_round)
{
    struct replayer replayer;
    struct snapshot snapshot;
    const char *name;
    json_t *encoded;

    fixture->read_count = 0;
    fixture->failing_read = (uint64_t)random() % reads_per_round;
    fixture->corrupt_read = (uint64_t)random() % reads_per_round;
    replayer_init(&replayer, fixture);
    json_object_foreach (fixture->snapshots, name, encoded) {
        snapshot_decode(&snapshot, encoded);
        fixture->corrupt_read = fixture->read_count + (uint64_t)random() % 32;
        for (int i = 0; i < 8; i++, corrupt(&snapshot))
            free(replayer_walk(&replayer, &snapshot));
        snapshot_release(&snapshot);
    }
    replayer_free(&replayer);
}

int main(int argc, char **argv)
{
    struct fixture fixture;

    if (argc < 2 || !fixture_load(&fixture, argv[1]))
        return EXIT_FAILURE;
    bool is_warm = print_stacks(&fixture, argc == 2);
    if (!is_warm)
        fputs("a second walk read memory or gave other frames\n", stderr);

    uint64_t reads = fixture.read_count + 1;
    for (unsigned round = argc > 2 ? (unsigned)strtoul(argv[2], NULL, 10) : 0; round; round--) {
        srandom(round);
        walk_under_faults(&fixture, reads);
    }
    fixture_free(&fixture);
    return is_warm ? EXIT_SUCCESS : EXIT_FAILURE;
}
