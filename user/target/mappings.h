/* The executable mappings of a process that come from a file or from the kernel. */
#pragma once

#include "base/vector.h"
#include "target/process.h"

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
