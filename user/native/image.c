#include "native/image.h"

#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { MAX_SEGMENTS = 64, MAX_COPIED_IMAGE = 256 << 20, MAX_BUILD_ID = 64, MAX_CHECKSUMMED_FILE = 1 << 30 };

int image_open_file(const struct process *process, const struct mapping *mapping)
{
    struct stat status;

    if (!mapping->inode)
        return -1;
    int fd = process_open_mapped_file(process, mapping->start, mapping->end);
    if (fd >= 0)
        return fd;

    /* The device is not compared: overlayfs and btrfs show another one in maps than in stat. */
    fd = process_open_path(process, mapping->path);
    if (fd >= 0 && (fstat(fd, &status) || status.st_ino != mapping->inode)) {
        close(fd);
        return -1;
    }
    return fd;
}

/* The dynamic linker has added the load bias to the addresses in the dynamic section. */
static void restore_dynamic_section(char *image, size_t size, const Elf64_Phdr *segment, uint64_t bias)
{
    Elf64_Dyn entry;

    for (uint64_t at = segment->p_offset; at < size && size - at >= sizeof(entry); at += sizeof(entry)) {
        memcpy(&entry, image + at, sizeof(entry));
        if (entry.d_tag == DT_NULL)
            break;
        if (entry.d_un.d_ptr >= bias)
            entry.d_un.d_ptr -= bias;
        memcpy(image + at, &entry, sizeof(entry));
    }
}

char *image_copy_from_memory(struct memory *memory, const struct mapping *mapping, size_t *size)
{
    Elf64_Phdr segments[MAX_SEGMENTS];
    Elf64_Ehdr header;
    uint64_t bias = 0;

    if (!memory_read(memory, mapping->image_start, &header, sizeof(header)) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phnum > MAX_SEGMENTS ||
        !memory_read(memory, mapping->image_start + header.e_phoff, segments,
                     header.e_phnum * sizeof(*segments)))
        return NULL;

    *size = sizeof(header);
    for (const Elf64_Phdr *segment = segments + header.e_phnum; segment-- > segments;) {
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_offset > MAX_COPIED_IMAGE || segment->p_filesz > MAX_COPIED_IMAGE - segment->p_offset)
            return NULL;
        bias = mapping->image_start - (segment->p_vaddr - segment->p_offset);
        if (segment->p_offset + segment->p_filesz > *size)
            *size = segment->p_offset + segment->p_filesz;
    }

    char *image = alloc_zeroed(*size, 1);
    for (const Elf64_Phdr *segment = segments; segment < segments + header.e_phnum; segment++)
        if (segment->p_type == PT_LOAD)
            memory_read(memory, bias + segment->p_vaddr, image + segment->p_offset, segment->p_filesz);
    for (const Elf64_Phdr *segment = segments; segment < segments + header.e_phnum; segment++)
        if (segment->p_type == PT_DYNAMIC)
            restore_dynamic_section(image, *size, segment, bias);
    header.e_shoff = header.e_shnum = header.e_shstrndx = 0; /* section headers are not loaded */
    return memcpy(image, &header, sizeof(header));
}

static bool has_build_id(int fd, const void *wanted, size_t size)
{
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    const void *id;
    bool matches = elf && dwelf_elf_gnu_build_id(elf, &id) == (ssize_t)size && memcmp(id, wanted, size) == 0;

    elf_end(elf);
    return matches;
}

static bool has_checksum(int fd, GElf_Word wanted)
{
    unsigned char block[1 << 16];
    uLong checksum = 0;
    ssize_t size;

    for (off_t at = 0; at < MAX_CHECKSUMMED_FILE && (size = pread(fd, block, sizeof(block), at)) > 0;
         at += size)
        checksum = crc32(checksum, block, (uInt)size);
    return checksum == wanted;
}

/* What a file of debug info must match: the build id, or without one the checksum. */
struct wanted_debug_info {
    const struct process *process;
    const unsigned char *id;
    ssize_t id_size;
    GElf_Word checksum;
};

/* Returns -1 if the path does not lead to the wanted file. */
__attribute__((format(printf, 2, 3))) static int try_debug_info(const struct wanted_debug_info *wanted,
                                                                const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(path, sizeof(path), format, arguments);
    va_end(arguments);
    int fd = (size_t)length < sizeof(path) ? process_open_path(wanted->process, path) : -1;
    if (fd < 0 || (wanted->id_size > 0 ? has_build_id(fd, wanted->id, (size_t)wanted->id_size)
                                       : has_checksum(fd, wanted->checksum)))
        return fd;
    close(fd);
    return -1;
}

/* libdwfl calls this under a limit on memory, so it allocates nothing of its own. */
int image_open_debug_info(const struct process *process, const char *path, Elf *elf)
{
    struct wanted_debug_info wanted = {.process = process};
    const char *link = dwelf_elf_gnu_debuglink(elf, &wanted.checksum), *slash = strrchr(path, '/');
    int fd = -1;

    wanted.id_size = dwelf_elf_gnu_build_id(elf, (const void **)&wanted.id);
    if (wanted.id_size > 1 && wanted.id_size <= MAX_BUILD_ID) {
        char hex[2 * MAX_BUILD_ID + 1];
        for (ssize_t i = 0; i < wanted.id_size; i++)
            snprintf(hex + 2 * i, 3, "%02x", wanted.id[i]);
        fd = try_debug_info(&wanted, "/usr/lib/debug/.build-id/%.2s/%s.debug", hex, hex + 2);
    }
    if (fd >= 0 || !link || !slash)
        return fd;
    int directory = (int)(slash - path);
    fd = try_debug_info(&wanted, "%.*s/%s", directory, path, link);
    fd = fd >= 0 ? fd : try_debug_info(&wanted, "%.*s/.debug/%s", directory, path, link);
    return fd >= 0 ? fd : try_debug_info(&wanted, "/usr/lib/debug%.*s/%s", directory, path, link);
}

/* Gives 0 for several dynamic segments, since any of them may be the one that was used. */
static size_t dynamic_names_size(Elf *elf)
{
    GElf_Phdr segment;
    GElf_Dyn entry;
    size_t size = 0, seen = 0;

    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_DYNAMIC)
            continue;
        if (seen++)
            return 0;
        Elf_Data *data = elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_DYN);
        for (int j = 0; gelf_getdyn(data, j, &entry) && entry.d_tag != DT_NULL; j++)
            if (entry.d_tag == DT_STRSZ)
                size = entry.d_un.d_val;
    }
    return size;
}

static size_t names_size(Elf *elf, const char *table)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const Elf_Data *data = gelf_getshdr(section, &header) && header.sh_type == SHT_STRTAB
                                   ? elf_getdata(section, NULL)
                                   : NULL;
        if (data && data->d_buf == table)
            return data->d_size;
    }
    return dynamic_names_size(elf);
}

bool image_names_are_terminated(Elf *elf, const char *table)
{
    size_t size = names_size(elf, table);
    return size && !table[size - 1];
}
