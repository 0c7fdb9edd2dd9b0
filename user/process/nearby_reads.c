#include "process/nearby_reads.h"

#include <string.h>

static const uint8_t *find_line(struct nearby_reads *reads, uint64_t start)
{
    for (size_t i = 0; i < reads->line_count; i++)
        if (reads->starts[i] == start)
            return reads->lines[i];
    if (reads->line_count == NEARBY_LINES ||
        !memory_read(reads->source, start, reads->lines[reads->line_count], NEARBY_LINE_SIZE))
        return NULL;
    reads->starts[reads->line_count] = start;
    return reads->lines[reads->line_count++];
}

static bool read_spans(struct memory *memory, const struct span *spans, size_t count)
{
    struct nearby_reads *reads = (struct nearby_reads *)memory;
    size_t offset = count ? spans->address % NEARBY_LINE_SIZE : 0;
    bool is_small = count == 1 && !spans->is_text && spans->size <= NEARBY_LINE_SIZE - offset;
    const uint8_t *line = is_small ? find_line(reads, spans->address - offset) : NULL;

    if (!line)
        return reads->source->read(reads->source, spans, count);
    memcpy(spans->bytes, line + offset, spans->size);
    return true;
}

void nearby_reads_init(struct nearby_reads *reads, struct memory *source)
{
    reads->memory = (struct memory){.read = read_spans};
    reads->source = source;
    reads->line_count = 0;
}
