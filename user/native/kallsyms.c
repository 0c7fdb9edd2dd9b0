#include "native/kallsyms.h"

#include <stdio.h>

#include "base/map.h"
#include "base/sorted.h"

enum { MAX_NAME = 128 };

struct unnamed {
    uint64_t address;
    function_id function;
    /* The last symbol that begins after the address before this one, and not after this one */
    uint64_t symbol;
    char name[MAX_NAME];
};

struct kallsyms {
    struct names *names;
    FILE *file;
    struct map frames;
    VECTOR(struct unnamed) unnamed;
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
    map_clear(&kallsyms->frames, NULL);
    vector_free(&kallsyms->unnamed);
    free(kallsyms);
}

frame_id kallsyms_frame(struct kallsyms *kallsyms, uint64_t address)
{
    frame_id frame = (frame_id)(uintptr_t)map_get(&kallsyms->frames, address);
    char number[24];

    if (frame)
        return frame;
    /* Not the address, which would give away where the kernel is loaded. */
    snprintf(number, sizeof(number), "%zu", kallsyms->frames.count);
    function_id function = names_function(kallsyms->names, "", "kernel", number);
    vector_push(&kallsyms->unnamed, (struct unnamed){.address = address, .function = function});
    frame = names_frame(kallsyms->names, function, FRAME_KERNEL, 0);
    map_put(&kallsyms->frames, address, (void *)(uintptr_t)frame);
    return frame;
}

/* A line reads ADDRESS TYPE NAME, and for a module goes on after a tab. */
static void offer_symbol(struct kallsyms *kallsyms, const char *line)
{
    char *rest;
    uint64_t address = strtoull(line, &rest, 16);

    if (!address || strlen(rest) < 4 || !strchr("tTwW", rest[1]))
        return;
    size_t index =
        sorted_rank(kallsyms->unnamed.items, kallsyms->unnamed.count, sizeof(struct unnamed), address - 1);
    struct unnamed *next = &kallsyms->unnamed.items[index];
    if (index < kallsyms->unnamed.count && address >= next->symbol) {
        size_t length = strcspn(rest + 3, "\t\n");
        length = length < MAX_NAME ? length : MAX_NAME - 1;
        next->symbol = address;
        *(char *)mempcpy(next->name, rest + 3, length) = '\0';
    }
}

void kallsyms_name_frames(struct kallsyms *kallsyms)
{
    const char *name = "kernel";
    char line[1024];

    if (!kallsyms->unnamed.count || !kallsyms->file)
        return;
    vector_sort(&kallsyms->unnamed, sorted_compare);
    rewind(kallsyms->file);
    while (fgets_unlocked(line, sizeof(line), kallsyms->file))
        offer_symbol(kallsyms, line);
    vector_for_each (frame, &kallsyms->unnamed) {
        name = frame->symbol ? frame->name : name;
        names_rename(kallsyms->names, frame->function, name);
    }
    kallsyms->unnamed.count = 0;
}
