#include "native/library.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fnmatch.h>
#include <unistd.h>

#include "base/demangle.h"
#include "base/memory_limit.h"
#include "base/sorted.h"
#include "native/cfi.h"
#include "native/image.h"

/* libelf and libdw allocate, and decompress, whatever a file announces. They survive a refusal. */
enum { MAX_MEMORY_PER_TABLE = 256 << 20 };
enum { MAX_SYMBOLS = 1 << 22, MAX_SEGMENTS = 64, CLONE_TAIL_BYTES = 32 };

struct symbol {
    uint64_t address;
    const char *name;
    uint32_t size;
    uint8_t binding, underscores;
    bool is_label; /* has no size of its own, and gets that of the rest of its section */
};

/* The search table of .eh_frame_hdr, with offsets from the header's own address. */
struct function_table {
    uint64_t address;
    const struct function_entry {
        int32_t start, description;
    } * entries;
    size_t count;
};

struct library {
    const struct arch *arch;
    Dwfl *session;
    Elf *elf; /* the session's, once it has asked for it */
    int fd;
    bool has_sought_debug_info, is_from_jaotc;
    char *copied_image;
    Dwarf_CFI *cfi;
    segment_list segments;
    VECTOR(struct symbol) functions, variables;
    VECTOR(struct symbol) recovered; /* only for lookups by name */
    struct function_table table;
};

/* What libdwfl's callbacks need while a library is being opened. */
struct opening {
    struct library *library;
    const struct process *process;
    const char *path;
    bool elf_taken;
};

static int give_elf(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base, char **file_name,
                    Elf **elf)
{
    struct opening *opening = *context;

    (void)module, (void)name, (void)base, (void)file_name;
    opening->elf_taken = true;
    *elf = opening->library->elf;
    return -1;
}

static int give_debug_info(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base,
                           const char *file_name, const char *link, GElf_Word checksum,
                           char **debug_file_name)
{
    const struct opening *opening = *context;

    (void)module, (void)name, (void)base, (void)file_name, (void)link, (void)checksum, (void)debug_file_name;
    if (!opening)
        return -1;
    opening->library->has_sought_debug_info = true;
    return image_open_debug_info(opening->process, opening->path, opening->library->elf);
}

/* Among aliases the last one is used: global before local, then the fewest leading underscores. */
static int compare_symbols(const void *a, const void *b)
{
    const struct symbol *left = a, *right = b;

    if (left->address != right->address)
        return sorted_compare(a, b);
    int order = (left->binding != STB_LOCAL) - (right->binding != STB_LOCAL);
    if (!order)
        order = right->underscores - left->underscores;
    return order ? order : strcmp(right->name, left->name);
}

static bool is_table_sound(Elf *elf, const char *table)
{
    memory_limit_begin(MAX_MEMORY_PER_TABLE);
    bool is_sound = image_names_are_terminated(elf, table);
    memory_limit_end();
    return is_sound;
}

static void load_symbols(struct library *library, Dwfl_Module *module)
{
    memory_limit_begin(MAX_MEMORY_PER_TABLE);
    int count = dwfl_module_getsymtab(module);
    memory_limit_end();
    const char *sound_table = NULL;
    size_t name_bytes = 0; /* names may share their bytes, so the table's size does not bound this */

    for (int i = 1; i < count && i < MAX_SYMBOLS; i++) {
        GElf_Sym entry;
        GElf_Addr address;
        GElf_Word section;
        GElf_Shdr header;
        Elf *elf;
        const char *name = dwfl_module_getsym_info(module, i, &entry, &address, &section, &elf, NULL);
        /* Names that begin with $ mark code and data on aarch64. */
        if (!name || !*name || *name == '$' || section == SHN_UNDEF)
            continue;
        const char *table = name - entry.st_name;
        if (table != sound_table && !is_table_sound(elf, table))
            break;
        sound_table = table;
        name_bytes += strlen(name) + 1;
        if (name_bytes > MAX_MEMORY_PER_TABLE)
            break;
        struct symbol symbol = {.address = address,
                                .name = name,
                                .size = (uint32_t)entry.st_size,
                                .binding = GELF_ST_BIND(entry.st_info),
                                .underscores = (uint8_t)strspn(name, "_"),
                                .is_label = !entry.st_size};
        if (symbol.is_label && gelf_getshdr(elf_getscn(elf, section), &header))
            symbol.size = (uint32_t)(header.sh_addr + header.sh_size - address);
        int type = GELF_ST_TYPE(entry.st_info);
        if (type == STT_OBJECT)
            vector_push(&library->variables, symbol);
        else if (type == STT_FUNC || type == STT_NOTYPE)
            vector_push(&library->functions, symbol);
    }
    vector_sort(&library->functions, compare_symbols);
}

/* libdw uses this table but does not show it. Every linker writes it with the same encodings. */
static void load_function_table(struct library *library, const GElf_Phdr *segment)
{
    enum { HEADER_SIZE = 12 };
    static const uint8_t encodings[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                        DW_EH_PE_datarel | DW_EH_PE_sdata4};
    Elf_Data *data =
        elf_getdata_rawchunk(library->elf, (int64_t)segment->p_offset, segment->p_filesz, ELF_T_WORD);

    if (data && data->d_size > HEADER_SIZE && memcmp(data->d_buf, encodings, sizeof(encodings)) == 0)
        library->table =
            (struct function_table){segment->p_vaddr, (const void *)((const char *)data->d_buf + HEADER_SIZE),
                                    (data->d_size - HEADER_SIZE) / sizeof(struct function_entry)};
}

static bool load(struct library *library, struct opening *opening)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = give_elf, .find_debuginfo = give_debug_info};
    uint64_t start = UINT64_MAX, end = 0;
    GElf_Ehdr header;
    GElf_Phdr segment;
    Dwarf_Addr bias;
    void **context;

    if (!library->elf || !gelf_getehdr(library->elf, &header) ||
        header.e_machine != library->arch->elf_machine)
        return false;
    for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(library->elf, i, &segment); i++) {
        if (segment.p_type == PT_GNU_EH_FRAME && segment.p_filesz <= MAX_MEMORY_PER_TABLE)
            load_function_table(library, &segment);
        if (segment.p_type != PT_LOAD)
            continue;
        start = end ? start : segment.p_vaddr & -segment.p_align;
        end = segment.p_vaddr + segment.p_memsz;
        vector_push(&library->segments, segment);
    }

    /* Reported at its own addresses, the module has no bias. */
    library->session = dwfl_begin(&callbacks);
    Dwfl_Module *module = library->session ? dwfl_report_module(library->session, "", start, end) : NULL;
    if (!module || dwfl_report_end(library->session, NULL, NULL))
        return false;
    dwfl_module_info(module, &context, NULL, NULL, NULL, NULL, NULL, NULL);
    *context = opening;
    memory_limit_begin(MAX_MEMORY_PER_TABLE);
    bool is_loaded = dwfl_module_getelf(module, &bias);
    library->cfi = is_loaded ? dwfl_module_eh_cfi(module, &bias) : NULL;
    memory_limit_end();
    if (is_loaded)
        load_symbols(library, module);
    library->is_from_jaotc = library_find_variable(library, "A.meth.metadata");
    *context = NULL;
    return is_loaded;
}

struct library *library_open(const struct arch *arch, struct process *process, const struct mapping *mapping,
                             int fd)
{
    struct library *library = alloc_zeroed(1, sizeof(*library));
    struct opening opening = {library, process, mapping->path, false};
    size_t size;

    elf_version(EV_CURRENT);
    library->arch = arch;
    library->fd = fd;
    /* Not mapped: the owner could then kill hotwalk with SIGBUS by truncating the file. */
    if (library->fd >= 0)
        library->elf = elf_begin(library->fd, ELF_C_READ, NULL);
    else if ((library->copied_image = image_copy_from_memory(&process->memory, mapping, &size)))
        library->elf = elf_memory(library->copied_image, size);

    if (load(library, &opening))
        return library;
    if (!opening.elf_taken)
        elf_end(library->elf);
    library_close(library);
    return NULL;
}

bool library_has_sought_debug_info(const struct library *library)
{
    return library->has_sought_debug_info;
}

void library_close(struct library *library)
{
    if (!library)
        return;
    dwfl_end(library->session);
    if (library->fd >= 0)
        close(library->fd);
    free(library->copied_image);
    vector_free(&library->segments);
    vector_free(&library->recovered);
    vector_free(&library->functions);
    vector_free(&library->variables);
    free(library);
}

bool library_find_bias(const struct library *library, const struct mapping *mapping, uint64_t *bias)
{
    vector_for_each (segment, &library->segments) {
        if (segment->p_flags & PF_X && mapping->offset < segment->p_offset + segment->p_filesz &&
            segment->p_offset < mapping->offset + (mapping->end - mapping->start)) {
            *bias = mapping->start - mapping->offset - (segment->p_vaddr - segment->p_offset);
            return true;
        }
    }
    return false;
}

/* The number of functions with an unwind entry that begin at or before `address`. */
static size_t table_rank(const struct function_table *table, uint64_t address)
{
    size_t low = 0, high = table->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (table->entries[middle].start <= (int64_t)(address - table->address))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Gives 0 past either end. */
static uint64_t table_start(const struct function_table *table, size_t index)
{
    return index < table->count ? table->address + (uint64_t)(int64_t)table->entries[index].start : 0;
}

void library_describe(struct library *library, uint64_t address, struct native_code *code)
{
    size_t rank = table_rank(&library->table, address);
    uint64_t entry = table_start(&library->table, rank - 1), next_entry = table_start(&library->table, rank);

    code->precedes_root = next_entry - address <= CLONE_TAIL_BYTES &&
                          cfi_find_rule(library->arch, &library->cfi, next_entry, &code->rule) == UNWIND_ROOT;
    code->unwind = cfi_find_rule(library->arch, &library->cfi, address, &code->rule);
    code->function = code->unwind != UNWIND_UNKNOWN && entry ? entry : address;

    /* A label ends where a function with an unwind entry begins. */
    const struct symbol *symbol = vector_floor(&library->functions, address);
    bool is_inside =
        symbol && address - symbol->address < symbol->size && (!symbol->is_label || symbol->address >= entry);
    code->symbol = is_inside ? symbol->name : NULL;
    code->past_label = is_inside && symbol->is_label ? address - symbol->address : 0;
    code->is_from_jaotc = library->is_from_jaotc;
}

uint64_t library_function_around(const struct library *library, uint64_t address)
{
    return table_start(&library->table, table_rank(&library->table, address) - 1);
}

const struct arch *library_arch(const struct library *library)
{
    return library->arch;
}

const segment_list *library_segments(const struct library *library)
{
    return &library->segments;
}

bool library_read_file(const struct library *library, uint64_t offset, void *bytes, size_t size)
{
    return pread(library->fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

void library_add_recovered(struct library *library, const char *name, uint64_t address)
{
    vector_push(&library->recovered, (struct symbol){.address = address, .name = name});
}

bool library_has_recovered(const struct library *library)
{
    return library->recovered.count;
}

static uint64_t find_recovered(const struct library *library, const char *name)
{
    vector_for_each (symbol, &library->recovered)
        if (strcmp(symbol->name, name) == 0)
            return symbol->address;
    return 0;
}

uint64_t library_find_variable(const struct library *library, const char *name)
{
    vector_for_each (variable, &library->variables)
        if (strcmp(variable->name, name) == 0)
            return variable->address;
    return find_recovered(library, name);
}

/* A name with a dot is a part or a variant of a function, which takes other arguments. */
static bool is_function_named(const char *symbol, const char *pattern)
{
    const char *last_part = strrchr(pattern, ':');

    if (!last_part)
        return fnmatch(pattern, symbol, 0) == 0 && !strchr(symbol, '.');
    char *demangled = strstr(symbol, last_part + 1) && !strchr(symbol, '.') ? demangle(symbol) : NULL;
    bool is_match = demangled && strcmp(demangled, pattern) == 0;
    free(demangled);
    return is_match;
}

static bool place_code(const struct library *library, uint64_t address, bool is_exported,
                       struct code_place *place)
{
    vector_for_each (segment, &library->segments) {
        if (address && segment->p_flags & PF_X && address - segment->p_vaddr < segment->p_filesz) {
            *place = (struct code_place){library->fd, is_exported,
                                         address - segment->p_vaddr + segment->p_offset, address};
            return true;
        }
    }
    return false;
}

bool library_find_function(const struct library *library, const char *pattern, struct code_place *place)
{
    /* A label may mark data, where a breakpoint would do harm. */
    vector_for_each (function, &library->functions)
        if (!function->is_label && is_function_named(function->name, pattern) &&
            place_code(library, function->address, function->binding != STB_LOCAL, place))
            return true;
    return place_code(library, find_recovered(library, pattern), false, place);
}
