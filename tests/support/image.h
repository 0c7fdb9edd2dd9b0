/* Stands in for a process whose only memory is one library's bytes. */
#pragma once

#include "native/library.h"

enum { IMAGE_START = 0x10000000 };

struct image {
    struct process process;
    struct region region;
    bool has_refused_read;
};

static inline bool image_read_spans(struct memory *memory, const struct span *spans, size_t count)
{
    struct image *image = (struct image *)memory;
    const struct region *region = &image->region;

    for (const struct span *span = spans; span < spans + count; span++) {
        if (!region_holds(region, span->address, span->size)) {
            image->has_refused_read = true;
            return false;
        }
        memcpy(span->bytes, region->bytes + (span->address - region->start), span->size);
    }
    return true;
}

static inline struct image image_of(const void *bytes, size_t size)
{
    return (struct image){
        {.memory.read = image_read_spans, .root_dir = -1}, {IMAGE_START, size, bytes}, false};
}
