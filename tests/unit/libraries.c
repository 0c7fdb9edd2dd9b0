/* Libraries with malformed tables of names and of unwind rules. */
#include <dwarf.h>
#include <elf.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/memory_limit.h"
#include "native/library.h"
#include "tests/support/image.h"
#include "tests/unit/unit.h"

enum { FUNCTIONS = 300, FIRST_FUNCTION = 0x100 };
enum source { SECTIONS, FILE_WITHOUT_SECTIONS, MEMORY, SOURCES };

enum { PROGRAM_SIZE = 64 };

/* One common entry, and one entry for each of the first two functions. */
struct unwind_table {
    struct common_entry {
        uint32_t length, id;
        uint8_t header[5], program[11];
    } common;
    struct function_entry {
        uint32_t length, distance_to_common;
        uint64_t start, size;
        uint8_t program[PROGRAM_SIZE];
    } functions[2];
};

struct file {
    Elf64_Ehdr header;
    Elf64_Phdr segments[2];
    Elf64_Shdr sections[4];
    Elf64_Dyn dynamic[4];
    Elf64_Sym symbols[1 + FUNCTIONS];
    struct unwind_table unwind;
    char names[];
};

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1";
}

#define SIZE_OF(member) sizeof(((struct file *)NULL)->member)

/* Every function is one byte long, and all share one name of `length` letters. */
static struct file *make_file(size_t length, bool is_terminated, enum source source, size_t *size)
{
    size_t names_size = 1 + length + is_terminated;
    struct file *file = calloc(1, *size = sizeof(*file) + names_size);

    *file = (struct file){
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   .e_type = ET_DYN,
                   .e_machine = (Elf64_Half)ARCH_HOST->elf_machine,
                   .e_version = EV_CURRENT,
                   .e_phoff = offsetof(struct file, segments),
                   .e_phentsize = sizeof(Elf64_Phdr),
                   .e_phnum = 2},
        .segments = {{PT_LOAD, PF_R | PF_X, .p_filesz = *size, .p_memsz = *size, .p_align = 8},
                     {PT_DYNAMIC, PF_R, offsetof(struct file, dynamic), .p_filesz = SIZE_OF(dynamic)}},
        .sections = {[1] = {.sh_type = SHT_SYMTAB,
                            .sh_offset = offsetof(struct file, symbols),
                            .sh_size = SIZE_OF(symbols),
                            .sh_link = 2,
                            .sh_entsize = sizeof(Elf64_Sym)},
                     [2] = {.sh_type = SHT_STRTAB,
                            .sh_offset = offsetof(struct file, names),
                            .sh_size = names_size}},
        .dynamic = {{DT_SYMTAB, {offsetof(struct file, symbols)}},
                    {DT_STRTAB, {offsetof(struct file, names)}},
                    {DT_STRSZ, {names_size}}}};
    if (source == SECTIONS) {
        file->header.e_shoff = offsetof(struct file, sections);
        file->header.e_shentsize = sizeof(Elf64_Shdr);
        file->header.e_shnum = 3;
        file->header.e_shstrndx = 2;
    }
    for (unsigned i = 0; i < FUNCTIONS; i++)
        file->symbols[1 + i] =
            (Elf64_Sym){1, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, SHN_ABS, FIRST_FUNCTION + i, 1};
    memset(file->names + 1, 'f', length);
    return file;
}

static struct library *open_file(struct file *file, size_t size, enum source source)
{
    struct image image = image_of(file, size);
    const struct mapping mapping = {IMAGE_START, IMAGE_START + size, 0, IMAGE_START, .path = "/made.so"};
    int fd = source == MEMORY ? -1 : memfd_create("made", MFD_CLOEXEC);

    assert_true(source == MEMORY || write(fd, file, size) == (ssize_t)size);
    struct library *library = library_open(ARCH_HOST, &image.process, &mapping, fd);
    assert_non_null(library);
    assert_false(image.has_refused_read);
    free(file);
    return library;
}

static int count_named(size_t length, bool is_terminated, enum source source)
{
    size_t size;
    struct file *file = make_file(length, is_terminated, source, &size);
    struct library *library = open_file(file, size, source);
    int named = 0;

    for (unsigned i = 0; i < FUNCTIONS; i++) {
        struct native_code code;
        library_describe(library, FIRST_FUNCTION + i, &code);
        assert_true(!code.symbol || strlen(code.symbol) == length);
        named += code.symbol != NULL;
    }
    library_close(library);
    return named;
}

TEST(sound_tables_name_every_function)
{
    for (enum source source = 0; source < SOURCES; source++)
        assert_int_equal(count_named(20, true, source), FUNCTIONS);
}

TEST(a_table_whose_last_name_has_no_end_is_not_used)
{
    for (enum source source = 0; source < SOURCES; source++)
        assert_int_equal(count_named(20, false, source), 0);
}

TEST(names_that_share_their_bytes_each_count_against_the_limit)
{
    assert_int_equal(count_named((1 << 20) - 1, true, SECTIONS), 256);
}

/* Whether the second function still has its rule once the first, which saves this register and remembers its
 * state so often, has been looked up. */
static bool is_table_kept(uint32_t saved_register, size_t remembered_states)
{
    static const char section_name[] = ".eh_frame";
    uint8_t sp = (uint8_t)ARCH_HOST->dwarf_number[ARCH_HOST->sp];
    size_t size;
    struct file *file = make_file(strlen(section_name), true, SECTIONS, &size);
    struct native_code code;

    memcpy(file->names + 1, section_name, sizeof(section_name));
    file->sections[file->header.e_shnum++] = (Elf64_Shdr){
        1, SHT_PROGBITS, SHF_ALLOC, .sh_offset = offsetof(struct file, unwind), .sh_size = SIZE_OF(unwind)};
    file->unwind.common = (struct common_entry){
        sizeof(struct common_entry) - 4, 0, {1, 0, 1, 1, 16}, {DW_CFA_def_cfa, sp, 8, DW_CFA_offset | 16, 0}};
    for (uint32_t i = 0; i < 2; i++) {
        size_t offset = offsetof(struct unwind_table, functions) + i * sizeof(struct function_entry);
        file->unwind.functions[i] = (struct function_entry){
            sizeof(struct function_entry) - 4, (uint32_t)offset + 4, FIRST_FUNCTION + i, 1, {0}};
    }
    uint8_t *program = file->unwind.functions[0].program;
    *program++ = DW_CFA_same_value;
    for (int shift = 0; shift < 28; shift += 7)
        *program++ = (uint8_t)((saved_register >> shift & 0x7f) | (shift < 21 ? 0x80 : 0));
    memset(program, DW_CFA_remember_state, remembered_states);

    struct library *library = open_file(file, size, SECTIONS);
    library_describe(library, FIRST_FUNCTION + 1, &code);
    assert_int_equal(code.unwind, UNWIND_BY_RULE);
    library_describe(library, FIRST_FUNCTION, &code);
    library_describe(library, FIRST_FUNCTION + 1, &code);
    library_close(library);
    return code.unwind == UNWIND_BY_RULE;
}

TEST(an_unwind_table_that_names_wild_registers_is_given_up)
{
    struct rusage usage;

    assert_true(is_table_kept(127, 50));
    assert_false(is_table_kept(5000, 0));
    assert_false(is_table_kept(120000000, 0));
    assert_false(is_table_kept(2000000, 50));
    getrusage(RUSAGE_SELF, &usage);
    assert_in_range(usage.ru_maxrss, 0, 1 << 20);
}

enum { MEGABYTE = 1 << 20 };

static void *allocate_much(void *unused)
{
    (void)unused;
    return calloc(64, MEGABYTE);
}

TEST(the_limit_on_memory_is_one_threads_own)
{
    void *volatile blocks[5];
    void *elsewhere;
    pthread_t thread;

    memory_limit_begin(10 * MEGABYTE);
    blocks[0] = malloc(4 * MEGABYTE);
    blocks[0] = realloc(blocks[0], 8 * MEGABYTE);
    blocks[1] = malloc(4 * MEGABYTE);
    blocks[2] = calloc(4, MEGABYTE);
    blocks[3] = realloc(NULL, 4 * MEGABYTE);
    int error = pthread_create(&thread, NULL, allocate_much, NULL) || pthread_join(thread, &elsewhere);
    memory_limit_end();
    blocks[4] = allocate_much(NULL);

    assert_true(!error && elsewhere && blocks[0] && blocks[4]);
    assert_true(!blocks[1] && !blocks[2] && !blocks[3]);
    for (size_t i = 0; i < ARRAY_LENGTH(blocks); i++)
        free(blocks[i]);
    free(elsewhere);
}

RUN(cmocka_unit_test(sound_tables_name_every_function),
    cmocka_unit_test(names_that_share_their_bytes_each_count_against_the_limit),
    cmocka_unit_test(a_table_whose_last_name_has_no_end_is_not_used),
    cmocka_unit_test(an_unwind_table_that_names_wild_registers_is_given_up),
    cmocka_unit_test(the_limit_on_memory_is_one_threads_own))
