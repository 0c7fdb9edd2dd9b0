#include "native/kallsyms.h"

#include <stdio.h>

#include "base/sorted.h"

struct kernel_symbol {
    uint64_t address;
    uint32_t name; /* an offset into `text` */
    frame_id frame;
};

struct kallsyms {
    struct names *names;
    FILE *file; /* NULL once read */
    VECTOR(struct kernel_symbol) symbols;
    VECTOR(char) text;
};

struct kallsyms *kallsyms_open(struct names *names)
{
    struct kallsyms *kallsyms = alloc_zeroed(1, sizeof(*kallsyms));

    kallsyms->names = names;
    kallsyms->file = fopen("/proc/kallsyms", "re");
    return kallsyms;
}

void kallsyms_close(struct kallsyms *kallsyms)
{
    if (!kallsyms)
        return;
    if (kallsyms->file)
        fclose(kallsyms->file);
    vector_free(&kallsyms->symbols);
    vector_free(&kallsyms->text);
    free(kallsyms);
}

/* A line reads ADDRESS TYPE NAME, and for a module goes on after a tab. */
static void load(struct kallsyms *kallsyms)
{
    char line[1024], *rest;

    while (fgets(line, sizeof(line), kallsyms->file)) {
        uint64_t address = strtoull(line, &rest, 16);
        /* __pfx_ marks the padding before each function. */
        if (!address || strlen(rest) < 4 || !strchr("tTwW", rest[1]) || strncmp(rest + 3, "__pfx_", 6) == 0)
            continue;
        char *name = rest + 3;
        name[strcspn(name, "\t\n")] = '\0';
        vector_push(&kallsyms->symbols, (struct kernel_symbol){address, (uint32_t)kallsyms->text.count, 0});
        vector_append(&kallsyms->text, name, strlen(name) + 1);
    }
    vector_sort(&kallsyms->symbols, sorted_compare);
    fclose(kallsyms->file);
    kallsyms->file = NULL;
}

frame_id kallsyms_frame(struct kallsyms *kallsyms, uint64_t address)
{
    if (kallsyms->file)
        load(kallsyms);

    /* The address itself would give away where the kernel is loaded. */
    struct kernel_symbol *symbol = vector_floor(&kallsyms->symbols, address);
    if (!symbol)
        return names_plain_frame(kallsyms->names, FRAME_KERNEL, "kernel");
    if (!symbol->frame)
        symbol->frame = names_plain_frame(kallsyms->names, FRAME_KERNEL, kallsyms->text.items + symbol->name);
    return symbol->frame;
}
