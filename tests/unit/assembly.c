#include "tests/unit/unit.h"

#include "capture/assembly.h"

/* Every byte of a piece is its snapshot's id. */
static void add(struct assemblies *assemblies, uint8_t id, uint64_t region_start, uint32_t page)
{
    static struct piece piece;

    piece = (struct piece){.snapshot_id = id,
                           .region_start = region_start,
                           .region_size = 2 * PIECE_SIZE,
                           .region_kind = REGION_CHUNK,
                           .offset = page * PIECE_SIZE,
                           .size = PIECE_SIZE};
    memset(piece.bytes, id, PIECE_SIZE);
    assemblies_add(assemblies, &piece);
}

static const struct assembly *take(struct assemblies *assemblies, uint8_t id, uint32_t piece_count)
{
    return assemblies_take(assemblies, &(struct sample){.snapshot_id = id, .piece_count = piece_count});
}

static void assert_whole(const struct assembly *assembly, uint8_t id, size_t region_count)
{
    assert_false(assembly->is_incomplete);
    assert_int_equal(assembly->regions.count, region_count);
    assert_int_equal(assembly->bytes.count, region_count * 2 * PIECE_SIZE);
    vector_for_each (byte, &assembly->bytes)
        assert_int_equal(*byte, id);
}

TEST(snapshots_that_interleave_stay_apart)
{
    enum { SNAPSHOTS = 4, PIECES = 6 };
    struct assemblies assemblies = {.limit = SNAPSHOTS};
    uint32_t sent[SNAPSHOTS] = {0};

    for (int step = 0; step < 3000; step++) {
        uint8_t index = (uint8_t)(random() % SNAPSHOTS), id = index + 1;
        if (sent[index] < PIECES) {
            add(&assemblies, id, (uint64_t)(sent[index] / 2) << 20, sent[index] % 2);
            sent[index]++;
        } else {
            assert_whole(take(&assemblies, id, PIECES), id, PIECES / 2);
            assert_whole(take(&assemblies, SNAPSHOTS + 1, 0), 0, 0);
            sent[index] = 0;
        }
    }
    assemblies_free(&assemblies);
}

TEST(a_missing_or_foreign_piece_is_noticed)
{
    struct assemblies assemblies = {.limit = 2};

    for (uint8_t id = 1; id <= 3; id++) {
        add(&assemblies, id, 0, 0);
        add(&assemblies, id, 0, 1);
    }
    /* The first was given up to make room for the third. */
    assert_true(take(&assemblies, 1, 2)->is_incomplete);
    assert_true(take(&assemblies, 2, 3)->is_incomplete);
    const struct assembly *with_foreign_piece = take(&assemblies, 3, 1);
    assert_true(with_foreign_piece->is_incomplete);
    assert_int_equal(with_foreign_piece->regions.count, 0);
    assemblies_free(&assemblies);
}

RUN(cmocka_unit_test(snapshots_that_interleave_stay_apart),
    cmocka_unit_test(a_missing_or_foreign_piece_is_noticed))
