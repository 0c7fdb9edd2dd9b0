#include "arch/x86_64/encoding.h"

enum { CALL = 0xe8, LONG_JUMP = 0xe9 };

static bool is_relative_to_pc(const struct encoding *encoding)
{
    return encoding->displacement && encoding->base == REGISTER_NONE && !encoding->has_index &&
           !encoding->has_segment;
}

void x86_64_visit_references(const uint8_t *code, size_t size, uint64_t address, reference_visitor *visit,
                             void *context)
{
    struct encoding encoding;

    for (size_t at = 0; at < size;) {
        uint64_t from = address + at;
        if (!x86_64_split(code + at, size - at, &encoding)) {
            at++;
            continue;
        }
        at += encoding.length;
        if (encoding.map == MAP_PRIMARY && (encoding.opcode == CALL || encoding.opcode == LONG_JUMP))
            visit(context, (struct reference){from, address + at + (uint64_t)encoding.immediate,
                                              encoding.opcode == CALL ? REFERENCE_CALL : REFERENCE_JUMP});
        else if (is_relative_to_pc(&encoding))
            visit(context, (struct reference){from, address + at + (uint64_t)(int64_t)encoding.displacement,
                                              REFERENCE_DATA});
    }
}
