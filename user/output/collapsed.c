#include <inttypes.h>

#include "output/writers.h"

void write_collapsed(FILE *stream, const struct view *view)
{
    vector_for_each (row, &view->rows) {
        for (size_t i = 0; i < row->depth; i++) {
            fwrite_unlocked(view_label(view, row->labels[i]), 1, pool_size(&view->labels, row->labels[i]),
                            stream);
            putc_unlocked(i + 1 < row->depth ? ';' : ' ', stream);
        }
        fprintf(stream, "%" PRIu64 "\n", row->value);
    }
}
