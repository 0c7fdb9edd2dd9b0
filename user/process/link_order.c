#include "process/link_order.h"

#include <link.h>

enum { MAX_SEGMENTS = 64, MAX_DYNAMIC_ENTRIES = 512, MAX_IMAGES = 4096 };

struct program {
    uint64_t headers, header_count; /* where the kernel has put its program headers */
    uint64_t start, dynamic;
};

static void find_headers(const struct process *process, struct program *program)
{
    FILE *file = process_open_entry(process, "auxv");

    if (!file)
        return;
    for (Elf64_auxv_t entry; fread(&entry, sizeof(entry), 1, file);) {
        if (entry.a_type == AT_PHDR)
            program->headers = entry.a_un.a_val;
        if (entry.a_type == AT_PHNUM)
            program->header_count = entry.a_un.a_val;
    }
    fclose(file);
}

/* PT_PHDR comes before the other segments. */
static void find_segments(struct memory *memory, struct program *program)
{
    uint64_t bias = 0;
    Elf64_Phdr segment;

    for (uint64_t i = 0;
         i < program->header_count && i < MAX_SEGMENTS &&
         memory_read(memory, program->headers + i * sizeof(segment), &segment, sizeof(segment));
         i++) {
        if (segment.p_type == PT_PHDR) {
            bias = program->headers - segment.p_vaddr;
            program->start = program->headers - segment.p_offset;
        }
        if (segment.p_type == PT_DYNAMIC)
            program->dynamic = bias + segment.p_vaddr;
    }
}

static uint64_t find_first_link(struct memory *memory, uint64_t dynamic)
{
    Elf64_Dyn entry;

    for (uint64_t i = 0;
         i < MAX_DYNAMIC_ENTRIES && memory_read(memory, dynamic + i * sizeof(entry), &entry, sizeof(entry)) &&
         entry.d_tag != DT_NULL;
         i++)
        if (entry.d_tag == DT_DEBUG)
            return memory_read_word(memory, entry.d_un.d_ptr + offsetof(struct r_debug, r_map));
    return 0;
}

void link_order_read(struct process *process, image_list *images)
{
    struct memory *memory = &process->memory;
    struct program program = {0};
    struct link_map link;

    find_headers(process, &program);
    find_segments(memory, &program);
    /* A link has the bias, which is an image's start unless that is a program with fixed addresses. */
    for (uint64_t at = find_first_link(memory, program.dynamic);
         images->count < MAX_IMAGES && memory_read(memory, at, &link, sizeof(link));
         at = (uint64_t)link.l_next)
        vector_push(images, link.l_addr ? link.l_addr : program.start);
}
