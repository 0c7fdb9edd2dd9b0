#include "tests/unit/unit.h"

#include "base/map.h"
#include "intern/stacks.h"

TEST(map_agrees_with_an_array)
{
    enum { KEYS = 700 };
    static char *model[KEYS], values[KEYS];
    struct map map = {0};

    for (int i = 0; i < 200000; i++) {
        size_t key = (size_t)random() % KEYS;
        assert_ptr_equal(map_get(&map, key << 20), model[key]);
        if (random() % 2) {
            map_put(&map, key << 20, model[key] = &values[random() % KEYS]);
        } else {
            assert_ptr_equal(map_remove(&map, key << 20), model[key]);
            model[key] = NULL;
        }
    }
    map_clear(&map, NULL);
}

TEST(pool_gives_equal_bytes_one_id)
{
    struct pool pool = {0};
    char *large = alloc_zeroed(200000, 1);

    for (int pass = 0; pass < 2; pass++)
        for (uint32_t number = 1; number <= 5000; number++)
            assert_int_equal(pool_intern(&pool, &number, sizeof(number)), number);
    assert_int_equal(*(const uint32_t *)pool_bytes(&pool, 77), 77);
    assert_int_equal(pool_size(&pool, pool_intern(&pool, large, 200000)), 200000);
    assert_string_equal(pool_bytes(&pool, pool_intern(&pool, "abcd", 3)), "abc");
    assert_int_equal(pool_intern_text(&pool, ""), 0);
    free(large);
    pool_free(&pool);
}

TEST(stacks_come_back_as_they_went_in)
{
    struct stacks stacks = {0};
    frame_list expanded = {0};
    frame_id frames[100];

    for (int i = 0; i < 5000; i++) {
        size_t count = 1 + (size_t)random() % ARRAY_LENGTH(frames);
        for (size_t j = 0; j < count; j++)
            frames[j] = random() % 16 ? 1 : 2;
        stack_id stack = stacks_intern(&stacks, frames, count);
        assert_int_equal(stacks_intern(&stacks, frames, count), stack);
        stacks_expand(&stacks, stack, &expanded);
        assert_int_equal(expanded.count, count);
        assert_memory_equal(expanded.items, frames, count * sizeof(*frames));
    }
    vector_free(&expanded);
    stacks_free(&stacks);
}

RUN(cmocka_unit_test(map_agrees_with_an_array), cmocka_unit_test(pool_gives_equal_bytes_one_id),
    cmocka_unit_test(stacks_come_back_as_they_went_in))
