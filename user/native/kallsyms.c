#include "native/kallsyms.h"

#include <stdio.h>

#include "base/map.h"
#include "base/sorted.h"
#include "base/text.h"

enum { READ_BUFFER_SIZE = 1 << 16 };

struct unnamed {
    uint64_t address;
    function_id function;
};

struct symbol {
    uint64_t address;
    size_t name; /* an offset in the text */
};

struct kallsyms {
    struct names *names;
    FILE *file;
    struct map frames;
    VECTOR(struct unnamed) unnamed;

    VECTOR(struct symbol) symbols;
    VECTOR(char) text;
    uint64_t core_start, core_end; /* outside these, modules and BPF programs come and go */
};

struct kallsyms *kallsyms_open(struct names *names)
{
    struct kallsyms *kallsyms = alloc_zeroed(1, sizeof(*kallsyms));

    kallsyms->names = names;
    kallsyms->file = fopen("/proc/kallsyms", "re");
    if (kallsyms->file)
        setvbuf(kallsyms->file, NULL, _IOFBF, READ_BUFFER_SIZE);
    return kallsyms;
}

void kallsyms_forget_frames(struct kallsyms *kallsyms)
{
    map_clear(&kallsyms->frames, NULL);
    vector_free(&kallsyms->unnamed);
}

void kallsyms_close(struct kallsyms *kallsyms)
{
    if (!kallsyms)
        return;
    if (kallsyms->file)
        fclose(kallsyms->file);
    kallsyms_forget_frames(kallsyms);
    vector_free(&kallsyms->symbols);
    vector_free(&kallsyms->text);
    free(kallsyms);
}

frame_id kallsyms_frame(struct kallsyms *kallsyms, uint64_t address)
{
    frame_id frame = (frame_id)(uintptr_t)map_get(&kallsyms->frames, address);
    char number[24];

    if (frame)
        return frame;
    /* The placeholder is a serial number, since the address would give away where the kernel is loaded. */
    snprintf(number, sizeof(number), "%zu", kallsyms->frames.count);
    function_id function = names_function(kallsyms->names, "", "kernel", number);
    vector_push(&kallsyms->unnamed, (struct unnamed){address, function});
    frame = names_frame(kallsyms->names, function, FRAME_KERNEL, 0);
    map_put(&kallsyms->frames, address, (void *)(uintptr_t)frame);
    return frame;
}

/* A line reads ADDRESS TYPE NAME, and for a module goes on after a tab. */
static void add_symbol(struct kallsyms *kallsyms, char *line)
{
    char *type = strchr(line, ' ');

    /* The padding before each function has a name too. */
    if (!type || strlen(++type) < 3 || !strchr("tTwW", *type) || text_starts_with(type + 2, "__pfx_"))
        return;
    uint64_t address = strtoull(line, NULL, 16);
    char *name = type + 2;
    size_t length = strcspn(name, "\t\n");
    name[length] = '\0';
    if (strcmp(name, "_stext") == 0)
        kallsyms->core_start = address;
    if (strcmp(name, "_etext") == 0)
        kallsyms->core_end = address;
    if (address) {
        vector_push(&kallsyms->symbols, (struct symbol){address, kallsyms->text.count});
        vector_append(&kallsyms->text, name, length + 1);
    }
}

static int compare_symbols(const void *a, const void *b)
{
    int order = sorted_compare(a, b);
    return order ? order : ((const struct symbol *)a)->name > ((const struct symbol *)b)->name ? 1 : -1;
}

static void read_symbols(struct kallsyms *kallsyms)
{
    char line[1024];
    bool is_sorted = true;

    kallsyms->symbols.count = kallsyms->text.count = 0;
    rewind(kallsyms->file);
    while (fgets_unlocked(line, sizeof(line), kallsyms->file))
        add_symbol(kallsyms, line);
    for (size_t i = 1; i < kallsyms->symbols.count; i++)
        is_sorted &= kallsyms->symbols.items[i - 1].address <= kallsyms->symbols.items[i].address;
    if (!is_sorted)
        vector_sort(&kallsyms->symbols, compare_symbols);
}

static const char *look_up(struct kallsyms *kallsyms, uint64_t address, bool *is_fresh)
{
    if (!*is_fresh && kallsyms->file && (address < kallsyms->core_start || address >= kallsyms->core_end)) {
        read_symbols(kallsyms);
        *is_fresh = true;
        /* The kernel hides the addresses, and will go on doing so. */
        if (!kallsyms->symbols.count)
            kallsyms->core_end = UINT64_MAX;
    }
    const struct symbol *symbol = vector_floor(&kallsyms->symbols, address);
    return symbol ? kallsyms->text.items + symbol->name : "";
}

void kallsyms_name_frames(struct kallsyms *kallsyms, kernel_namer *ask, void *context)
{
    bool is_fresh = false;

    vector_for_each (frame, &kallsyms->unnamed) {
        const char *name = ask(context, frame->address);
        name = name ? name : look_up(kallsyms, frame->address, &is_fresh);
        names_rename(kallsyms->names, frame->function, *name ? name : "kernel");
    }
    kallsyms->unnamed.count = 0;
}
