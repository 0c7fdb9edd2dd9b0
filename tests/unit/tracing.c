/* Checks the decoder against Capstone, and the tracer against the compiler's unwind tables, on this process's
 * libc. */
#include "tests/unit/unit.h"

#include <capstone/capstone.h>
#include <unistd.h>

#include "arch/trace.h"
#include "base/clock.h"
#include "native/libraries.h"
#include "process/mappings.h"

enum { TRACED_EVERY = 23 };

struct survey {
    struct region code;
    struct rule_builder traced;
    size_t decoded, wrong_lengths, compared, agreed;
};

static const uint8_t *fetch(void *context, uint64_t address, size_t *size)
{
    const struct region *code = &((struct survey *)context)->code;

    *size = code->start + code->size - address;
    return region_holds(code, address, 1) ? (const uint8_t *)address : NULL;
}

static bool accept_return(void *context, const struct trace_exit *exit)
{
    return exit->instruction->flow == FLOW_RETURN &&
           trace_rule_return(exit, &((struct survey *)context)->traced);
}

static struct expression value_of(const struct rule_builder *rule, unsigned number)
{
    for (size_t i = 0; i < rule->count; i++)
        if (rule->assignments[i].to == number)
            return rule->assignments[i].value;
    return expression_of(number);
}

/* Rules from different registers may both be right, so only those from the same one are compared. */
static void compare_with_table(struct survey *survey, struct natives *natives, uint64_t pc)
{
    const struct arch *arch = ARCH_HOST;
    struct native_code code;

    if (!natives->describe(natives, pc, clock_now(), &code) || code.unwind != UNWIND_BY_RULE ||
        !trace_run(
            &(struct trace_request){arch, pc, fetch, NULL, accept_return, survey, expression_of(arch->fp)}))
        return;
    struct expression traced = value_of(&survey->traced, arch->sp), listed = value_of(&code.rule, arch->sp);
    survey->compared += traced.base == listed.base;
    survey->agreed += expression_equals(traced, listed);
}

static struct region find_libc(const struct process *process)
{
    mapping_list mappings = {0};
    struct region code = {0};

    mappings_read(process, &mappings);
    vector_for_each (mapping, &mappings)
        if (strcmp(mapping_file_name(mapping), "libc.so.6") == 0)
            code = (struct region){mapping->start, mapping->end - mapping->start,
                                   (const uint8_t *)mapping->start};
    mappings_free(&mappings);
    return code;
}

TEST(libc_decodes_and_traces_as_others_say)
{
    bool is_x86_64 = ARCH_HOST->link == REGISTER_NONE;
    struct process process;
    csh capstone;

    assert_int_equal(process_open(&process, getpid()), 0);
    assert_int_equal(
        cs_open(is_x86_64 ? CS_ARCH_X86 : CS_ARCH_ARM64, is_x86_64 ? CS_MODE_64 : CS_MODE_ARM, &capstone),
        CS_ERR_OK);
    struct elf_cache elf_cache = {0};
    struct libraries *libraries = libraries_new(ARCH_HOST, &process, &elf_cache);
    struct survey survey = {.code = find_libc(&process)};
    cs_insn *theirs = cs_malloc(capstone);

    struct instruction ours;
    for (uint64_t pc = survey.code.start; region_holds(&survey.code, pc, LONGEST_INSTRUCTION);
         pc += ours.length) {
        const uint8_t *bytes = (const uint8_t *)pc;
        size_t size = LONGEST_INSTRUCTION;
        uint64_t address = pc;
        bool is_decoded = ARCH_HOST->decode(bytes, size, pc, &ours);
        /* Capstone does not know all of AVX-512, and joins fwait to the next instruction. */
        if (*bytes != 0x9b && *bytes != 0x62 && cs_disasm_iter(capstone, &bytes, &size, &address, theirs))
            survey.wrong_lengths += !is_decoded || ours.length != theirs->size;
        if (!is_decoded)
            ours.length = 1;
        else if (++survey.decoded % TRACED_EVERY == 0 && strncmp(theirs->mnemonic, "nop", 3) != 0)
            compare_with_table(&survey, libraries_natives(libraries), pc);
    }
    print_message("%zu instructions, %zu of %zu rules agree\n", survey.decoded, survey.agreed,
                  survey.compared);
    assert_true(survey.decoded > 100000 && survey.compared > 5000);
    assert_int_equal(survey.wrong_lengths, 0);
    /* The rest lead only through a call that does not return, and run on into unrelated code. */
    assert_true(survey.agreed * 100 > survey.compared * 97);

    cs_free(theirs, 1);
    cs_close(&capstone);
    libraries_free(libraries);
    process_close(&process);
}

TEST(random_bytes_do_no_harm)
{
    const struct arch *const architectures[] = {&arch_x86_64, &arch_aarch64};
    static uint32_t words[1 << 14];
    struct survey survey = {.code = {(uint64_t)words, sizeof(words), (const uint8_t *)words}};
    size_t found = 0;

    for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
        words[i] =
            random() % 64 ? (uint32_t)random() << 1 ^ (uint32_t)random() : 0xd65f03c0; /* aarch64's ret */
    for (size_t i = 0; i < ARRAY_LENGTH(words); i++) {
        const struct arch *arch = architectures[i % 2];
        found += trace_run(&(struct trace_request){arch, (uint64_t)&words[i], fetch, NULL, accept_return,
                                                   &survey, expression_of(arch->fp)});
    }
    assert_true(found > 0);
}

RUN(cmocka_unit_test(libc_decodes_and_traces_as_others_say), cmocka_unit_test(random_bytes_do_no_harm))
