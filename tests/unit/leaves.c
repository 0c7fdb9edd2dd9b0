/* The choice of inlined leaves in small nmethods that are made up here, for both architectures. */
#include "tests/unit/unit.h"

#include "hotspot/bytecodes.h"
#include "hotspot/landmarks.h"
#include "hotspot/leaf_call.h"

enum { CODE_START = 0x10000, TABLE_ADDRESS = 0x20000 };
/* The compiled method calls one method at bci 3 and another at bci 9. */
enum { AT_FIRST_CALL, IN_FIRST, AT_SECOND_CALL, IN_SECOND, IN_LOOP, SCOPE_COUNT };

struct made_up {
    struct memory memory;
    uint32_t null_checks[3];
    struct vm vm;
    struct snapshot sample;
    struct epochs epochs;
    struct methods methods;
    struct blob nmethod;
};

static bool read_table(struct memory *memory, const struct span *spans, size_t count)
{
    const struct made_up *made_up = (const struct made_up *)memory;

    if (count != 1 || spans->address != TABLE_ADDRESS || spans->size != sizeof(made_up->null_checks))
        return false;
    memcpy(spans->bytes, made_up->null_checks, spans->size);
    return true;
}

static void add_method(struct made_up *made_up, uint64_t address, uint32_t size, const uint8_t *kinds)
{
    struct method method = {.bytecode_size = size, .bytecode_kinds = alloc_copy(kinds, size)};
    map_put(&made_up->methods.by_address, address, alloc_copy(&method, sizeof(method)));
}

static void release(struct made_up *made_up)
{
    free(made_up->nmethod.flow_graph);
    methods_free(&made_up->methods);
}

static void make_up(struct made_up *made_up, const struct arch *arch, void *code, size_t size,
                    struct scope_record *records, uint32_t record_count)
{
    static uint64_t methods[] = {8, 16, 24};
    static struct scope scopes[SCOPE_COUNT] = {{NO_SCOPE, 0, 3, 0, 0},
                                               {AT_FIRST_CALL, 1, 4, 0, 0x101},
                                               {NO_SCOPE, 0, 9, 0, 0},
                                               {AT_SECOND_CALL, 2, 5, 0, 0x201},
                                               {NO_SCOPE, 0, 12, 0, 0}};

    made_up->memory.read = read_table;
    made_up->vm = (struct vm){.arch = arch, .memory = &made_up->memory};
    made_up->epochs.sample = &made_up->sample;
    made_up->methods = (struct methods){.vm = &made_up->vm, .epochs = &made_up->epochs};
    add_method(made_up, methods[0], 13,
               (uint8_t[13]){[3] = BYTECODE_STATIC_CALL, [9] = BYTECODE_STATIC_CALL, [12] = BYTECODE_LOOP});
    add_method(made_up, methods[1], 8, (uint8_t[8]){[1] = BYTECODE_GET_FIELD, [4] = BYTECODE_GET_FIELD});
    add_method(made_up, methods[2], 7, (uint8_t[7]){[5] = BYTECODE_LOAD_ELEMENT});
    made_up->nmethod = (struct blob){
        .code_start = CODE_START,
        .code_end = CODE_START + size,
        .code = code,
        .frame_kind = FRAME_COMPILED,
        .null_checks = TABLE_ADDRESS,
        .null_checks_size = sizeof(made_up->null_checks),
        .scopes = {.records = records,
                   .record_count = record_count,
                   .scopes = scopes,
                   .scope_count = SCOPE_COUNT,
                   .methods = methods},
    };
}

/* The first method loads a field, with an implicit null check. The second checks an index and loads an
 * element. */
static void check_choices(struct made_up *made_up, uint32_t after_field, uint32_t after_element)
{
    const struct flow_graph *graph = flow_graph_of(&made_up->vm, &made_up->nmethod);
    struct landmarks behind, ahead;

    landmarks_find(graph, after_field, BEHIND, &behind);
    landmarks_find(graph, after_field, AHEAD, &ahead);
    assert_true(behind.count && ahead.count);
    assert_true(behind.nearest->node->kind == LANDMARK_NULL_CHECK && behind.nearest->node->scope == IN_FIRST);
    assert_true(ahead.nearest->node->kind == LANDMARK_RANGE_TRAP && ahead.nearest->node->scope == IN_SECOND);

    struct leaf first = leaf_choose(&made_up->methods, &made_up->nmethod, CODE_START + after_field);
    struct leaf second = leaf_choose(&made_up->methods, &made_up->nmethod, CODE_START + after_element);
    assert_true(first.is_inferred && second.is_inferred);
    assert_int_equal(first.scope, IN_FIRST);
    assert_int_equal(second.scope, IN_SECOND);
    /* A call between the two is neither's. */
    assert_int_equal(leaf_call_choose(&made_up->methods, &made_up->nmethod, CODE_START + after_field).scope,
                     AT_FIRST_CALL);
    release(made_up);
}

/* The code is a loop with a poll. */
TEST(checks_name_the_leaf_on_x86_64)
{
    /* clang-format off */
    uint8_t code[] = {
        0x41, 0x85, 0x02,                               /* 0: test [r10], eax */
        0x8b, 0x4a, 0x14,                               /* 3: mov ecx, [rdx+20] */
        0x3b, 0x7b, 0x0c,                               /* 6: cmp edi, [rbx+12] */
        0x73, 0x0b,                                     /* 9: jae 22 */
        0x8b, 0x44, 0xbb, 0x10,                         /* 11: mov eax, [rbx+rdi*4+16] */
        0x01, 0xc1,                                     /* 15: add ecx, eax */
        0xe9, 0xea, 0xff, 0xff, 0xff,                   /* 17: jmp 0 */
        0xbe, 0xe4, 0xff, 0xff, 0xff, 0xe8, 0, 1, 0, 0, /* 22: a trap for a range check */
        0xbe, 0xf6, 0xff, 0xff, 0xff, 0xe8, 0, 1, 0, 0, /* 32: one for a null check */
    };
    /* clang-format on */
    struct made_up made_up = {.null_checks = {1, 3, 32}};
    struct scope_record records[] = {{0, IN_LOOP}, {32, IN_SECOND}, {42, IN_FIRST}};

    make_up(&made_up, &arch_x86_64, code, sizeof(code), records, ARRAY_LENGTH(records));
    check_choices(&made_up, 6, 15);
}

TEST(checks_name_the_leaf_on_aarch64)
{
    /* clang-format off */
    uint32_t code[] = {
        0xb940011f,             /* 0: ldr wzr, [x8] */
        0xb9401423,             /* 4: ldr w3, [x1, 20] */
        0xb9400d4c,             /* 8: ldr w12, [x10, 12] */
        0x6b0c005f,             /* 12: cmp w2, w12 */
        0x54000082,             /* 16: b.hs 32 */
        0xb862d94d,             /* 20: ldr w13, [x10, w2, sxtw 2] */
        0x0b0d0063,             /* 24: add w3, w3, w13 */
        0x17fffff9,             /* 28: b 0 */
        0x12800361, 0x94000100, /* 32: a trap for a range check */
        0x12800121, 0x94000100, /* 40: one for a null check */
    };
    /* clang-format on */
    struct made_up made_up = {.null_checks = {1, 4, 40}};
    struct scope_record records[] = {{0, IN_LOOP}, {40, IN_SECOND}, {48, IN_FIRST}};

    make_up(&made_up, &arch_aarch64, code, sizeof(code), records, ARRAY_LENGTH(records));
    check_choices(&made_up, 8, 24);
}

TEST(random_code_gives_only_scopes_that_exist)
{
    enum { SIZE = 2048, RECORDS = 64, ROUNDS = 16 };
    uint8_t code[SIZE];
    struct scope_record records[RECORDS];
    size_t chosen = 0;

    for (int round = 0; round < ROUNDS; round++) {
        struct made_up made_up = {
            .null_checks = {(uint32_t)random(), (uint32_t)random() % SIZE, (uint32_t)random()}};
        for (size_t i = 0; i < SIZE; i++)
            code[i] = (uint8_t)random();
        /* In half of the rounds the records are out of order too. */
        for (uint32_t i = 0; i < RECORDS; i++)
            records[i] = (struct scope_record){round & 2 ? (uint32_t)random() % SIZE : i * (SIZE / RECORDS),
                                               (uint32_t)random() % SCOPE_COUNT};
        make_up(&made_up, round & 1 ? &arch_aarch64 : &arch_x86_64, code, SIZE, records, RECORDS);
        for (uint64_t pc = CODE_START; pc <= CODE_START + SIZE; pc++) {
            uint32_t scope =
                (pc % 8 ? leaf_choose : leaf_call_choose)(&made_up.methods, &made_up.nmethod, pc).scope;
            assert_true(scope < SCOPE_COUNT || scope == NO_SCOPE);
            chosen += scope != NO_SCOPE;
        }
        release(&made_up);
    }
    assert_true(chosen > SIZE);
}

static bool read_anything(struct memory *memory, const struct span *spans, size_t count)
{
    (void)memory;
    for (; count--; spans++)
        for (size_t i = 0; i < spans->size; i++)
            ((uint8_t *)spans->bytes)[i] = (uint8_t)random();
    return true;
}

TEST(random_bytecodes_have_kinds)
{
    struct memory memory = {.read = read_anything};
    const struct vm vm = {.memory = &memory};
    unsigned seen = 0;

    for (uint32_t size = 0; size < 500; size++) {
        struct method method = {.bytecodes = CODE_START, .bytecode_size = size};
        bytecodes_kinds(&vm, &method);
        seen |= bytecodes_between(&method, -1, size + 1);
        free(method.bytecode_kinds);
    }
    assert_int_equal(seen | 1 << BYTECODE_OTHER, (1 << BYTECODE_KIND_COUNT) - 1);
}

RUN(cmocka_unit_test(random_bytecodes_have_kinds), cmocka_unit_test(checks_name_the_leaf_on_x86_64),
    cmocka_unit_test(checks_name_the_leaf_on_aarch64),
    cmocka_unit_test(random_code_gives_only_scopes_that_exist))
