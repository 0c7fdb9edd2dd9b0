/* What instructions are for: known ones on both architectures, and all of this process's libc beside the
 * decoder. */
#include "tests/unit/unit.h"

#include <link.h>

#include "arch/arch.h"
#include "base/alloc.h"

#define R(number) REGISTER_BIT(number)
#define FLAGS R(REGISTER_FLAGS)

struct known {
    const char *bytes; /* for aarch64, one little-endian word */
    uint64_t reads, writes;
    uint8_t kind, access;
    int32_t constant;
};

static void check(const struct arch *arch, const struct known *known, size_t count)
{
    for (; count--; known++) {
        uint8_t code[LONGEST_INSTRUCTION];
        size_t size = strlen(known->bytes) / 2;
        struct operation operation;
        for (size_t i = 0; i < size; i++)
            code[arch == &arch_aarch64 ? size - 1 - i : i] =
                (uint8_t)strtoul((char[]){known->bytes[2 * i], known->bytes[2 * i + 1], '\0'}, NULL, 16);
        assert_true(arch->describe(code, size, 0, &operation));
        if (operation.length != size || operation.kind != known->kind || operation.access != known->access ||
            operation.reads != known->reads || operation.writes != known->writes ||
            (known->constant && operation.constant != known->constant))
            fail_msg("%s is described wrongly", known->bytes);
    }
}

TEST(x86_64_instructions)
{
    static const struct known known[] = {
        {"478b4cdc30", R(11), R(9), OPERATION_LOAD, ACCESS_FIELD, 0},       /* mov r9d, [r12+r11*8+48] */
        {"8b4708", R(7), R(0), OPERATION_LOAD, ACCESS_CLASS, 0},            /* mov eax, [rdi+8] */
        {"8b448e10", R(6) | R(1), R(0), OPERATION_LOAD, ACCESS_ELEMENT, 0}, /* mov eax, [rsi+rcx*4+16] */
        {"894c240c", R(1), 0, OPERATION_STORE, ACCESS_STACK, 0},            /* mov [rsp+12], ecx */
        {"41807f4000", 0, FLAGS, OPERATION_COMPARE, ACCESS_THREAD, 0},      /* cmp byte [r15+64], 0 */
        {"498d14cc", R(1), R(2), OPERATION_COMPRESSION, ACCESS_NONE, 0},    /* lea rdx, [r12+rcx*8] */
        {"39d8", R(0) | R(3), FLAGS, OPERATION_COMPARE, ACCESS_NONE, 0},    /* cmp eax, ebx */
        {"0fafc3", R(0) | R(3), R(0) | FLAGS, OPERATION_MULTIPLY, ACCESS_NONE, 0}, /* imul eax, ebx */
        {"31db", 0, R(3) | FLAGS, OPERATION_CONSTANT, ACCESS_NONE, 0},             /* xor ebx, ebx */
        {"bee4ffffff", 0, R(6), OPERATION_CONSTANT, ACCESS_NONE, -28},             /* mov esi, -28 */
        {"0f8310000000", FLAGS, 0, OPERATION_BRANCH, ACCESS_NONE, 0},              /* jae */
        {"41ffd2", 0, 0, OPERATION_CALL, ACCESS_NONE, 0},                          /* call r10 */
    };
    check(&arch_x86_64, known, ARRAY_LENGTH(known));
}

TEST(aarch64_instructions)
{
    static const struct known known[] = {
        {"b940142a", R(1), R(10), OPERATION_LOAD, ACCESS_FIELD, 0},           /* ldr w10, [x1, 20] */
        {"b940094b", R(10), R(11), OPERATION_LOAD, ACCESS_CLASS, 0},          /* ldr w11, [x10, 8] */
        {"b862d94d", R(10) | R(2), R(13), OPERATION_LOAD, ACCESS_ELEMENT, 0}, /* ldr w13, [x10, w2, sxtw 2] */
        {"f90007e3", R(3), 0, OPERATION_STORE, ACCESS_STACK, 0},              /* str x3, [sp, 8] */
        {"f940df8a", 0, R(10), OPERATION_LOAD, ACCESS_THREAD, 0},             /* ldr x10, [x28, 440] */
        {"8b0b0f6a", R(11), R(10), OPERATION_COMPRESSION, ACCESS_NONE, 0},    /* add x10, x27, x11, lsl 3 */
        {"d37df16a", R(11), R(10), OPERATION_COMPRESSION, ACCESS_NONE, 0},    /* lsl x10, x11, 3 */
        {"6b0c005f", R(2) | R(12), FLAGS, OPERATION_COMPARE, ACCESS_NONE, 0}, /* cmp w2, w12 */
        {"53057c20", R(1), R(0), OPERATION_SHIFT, ACCESS_NONE, 0},            /* lsr w0, w1, 5 */
        {"1b027c20", R(1) | R(2), R(0), OPERATION_MULTIPLY, ACCESS_NONE, 0},  /* mul w0, w1, w2 */
        {"aa0103e0", R(1), R(0), OPERATION_COPY, ACCESS_NONE, 0},             /* mov x0, x1 */
        {"12800361", 0, R(1), OPERATION_CONSTANT, ACCESS_NONE, -28},          /* movn w1, 27 */
        {"321b73e1", 0, R(1), OPERATION_CONSTANT, ACCESS_NONE, -29},          /* orr w1, wzr, -29 */
        {"34000043", R(3), 0, OPERATION_BRANCH, ACCESS_NONE, 0},              /* cbz w3 */
        {"54000042", FLAGS, 0, OPERATION_BRANCH, ACCESS_NONE, 0},             /* b.hs */
        {"f9806150", 0, 0, OPERATION_PREFETCH, ACCESS_NONE, 0},               /* prfm */
    };
    check(&arch_aarch64, known, ARRAY_LENGTH(known));
}

static int find_libc(struct dl_phdr_info *library, size_t size, void *region)
{
    (void)size;
    for (const ElfW(Phdr) *segment = library->dlpi_phdr; segment < library->dlpi_phdr + library->dlpi_phnum;
         segment++) {
        uint64_t start = library->dlpi_addr + segment->p_vaddr;
        if (strstr(library->dlpi_name, "libc.so") && segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            *(struct region *)region = (struct region){start, segment->p_filesz, (const uint8_t *)start};
    }
    return 0;
}

TEST(skimming_agrees_with_decoding)
{
    const struct arch *arch = ARCH_HOST;
    struct region libc = {0};
    size_t skimmed = 0;

    dl_iterate_phdr(find_libc, &libc);
    for (size_t at = 0, length; at < libc.size; at += length) {
        struct operation operation;
        struct instruction instruction;
        length = 1;
        if (!arch->decode(libc.bytes + at, libc.size - at, libc.start + at, &instruction))
            continue;
        length = instruction.length;
        assert_true(arch->describe(libc.bytes + at, libc.size - at, libc.start + at, &operation));
        assert_int_equal(operation.length, length);
        if (operation.flow == FLOW_BRANCH || operation.flow == FLOW_JUMP)
            assert_true(instruction.flow == operation.flow && instruction.target == operation.target);

        size_t step = arch->skim(libc.bytes + at, libc.size - at, 1);
        assert_true(!step || (step == length && operation.flow == FLOW_NEXT));
        skimmed += step;
    }
    assert_true(skimmed > 100000 && skimmed > libc.size / 2);
}

RUN(cmocka_unit_test(x86_64_instructions), cmocka_unit_test(aarch64_instructions),
    cmocka_unit_test(skimming_agrees_with_decoding))
