/* To find the library behind a native pc, hotwalk needs to know where a process has mapped its code. This
 * module parses /proc/PID/maps, and keeps the executable mappings that come from a file or are the kernel's
 * vDSO. */
#pragma once

#include "base/vector.h"
#include "process/process.h"

struct mapping {
    uint64_t start, end, offset;
    uint64_t image_start; /* where the file's first byte is mapped */
    uint64_t device, inode;
    char *path;
};

typedef VECTOR(struct mapping) mapping_list;

/* Fills the list in address order. Returns 0 or a negative errno. */
int mappings_read(const struct process *process, mapping_list *mappings);
/* Whether a mapping is sure to be there still. This costs the same however many others there are. */
bool mapping_is_current(const struct process *process, const struct mapping *mapping);
void mappings_free(mapping_list *mappings);
const char *mapping_file_name(const struct mapping *mapping);
bool mapping_is_jvm(const struct mapping *mapping);
