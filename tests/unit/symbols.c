/* A library's names, from each kind of table that can hold them. */
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "native/library.h"
#include "tests/unit/unit.h"

enum { FUNCTIONS = 300, FIRST_FUNCTION = 0x100, IMAGE_START = 0x10000000 };
enum source { SECTIONS, FILE_WITHOUT_SECTIONS, MEMORY, SOURCES };

struct file {
    Elf64_Ehdr header;
    Elf64_Phdr segments[2];
    Elf64_Shdr sections[3];
    Elf64_Dyn dynamic[4];
    Elf64_Sym symbols[1 + FUNCTIONS];
    char names[];
};

struct image {
    struct process process;
    struct region region;
};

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

static bool read_spans(struct memory *memory, const struct span *spans, size_t count)
{
    const struct region *region = &((struct image *)memory)->region;

    for (const struct span *span = spans; span < spans + count; span++) {
        assert_true(region_holds(region, span->address, span->size));
        memcpy(span->bytes, region->bytes + (span->address - region->start), span->size);
    }
    return true;
}

static int count_named(size_t length, bool is_terminated, enum source source)
{
    size_t size;
    struct file *file = make_file(length, is_terminated, source, &size);
    struct image image = {{.memory.read = read_spans, .root_dir = -1}, {IMAGE_START, size, (uint8_t *)file}};
    const struct mapping mapping = {IMAGE_START, IMAGE_START + size, 0, IMAGE_START, .path = "/made.so"};
    int fd = source == MEMORY ? -1 : memfd_create("made", MFD_CLOEXEC), named = 0;

    assert_true(source == MEMORY || write(fd, file, size) == (ssize_t)size);
    struct library *library = library_open(ARCH_HOST, &image.process, &mapping, fd);
    assert_non_null(library);
    for (unsigned i = 0; i < FUNCTIONS; i++) {
        struct native_code code;
        library_describe(library, FIRST_FUNCTION + i, &code);
        assert_true(!code.symbol || strlen(code.symbol) == length);
        named += code.symbol != NULL;
    }
    library_close(library);
    free(file);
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

RUN(cmocka_unit_test(sound_tables_name_every_function),
    cmocka_unit_test(names_that_share_their_bytes_each_count_against_the_limit),
    cmocka_unit_test(a_table_whose_last_name_has_no_end_is_not_used))
