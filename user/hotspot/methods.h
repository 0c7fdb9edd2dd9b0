/* Frames refer to a Java method by the address of its Method, which means nothing once the class is unloaded.
 * So the names and the line table are read when the address is first seen, while the class is still loaded,
 * and are cached by that address. An entry is read again when the epochs (epochs.h) no longer show it to be
 * valid. */
#pragma once

#include "arch/sender.h"
#include "base/map.h"
#include "hotspot/epochs.h"

struct method {
    struct freshness freshness;
    uint64_t bytecodes;
    uint64_t pool_cache;
    uint32_t bytecode_size;
    function_id function;
    frame_id *interpreted_frames; /* by bytecode index, made on demand */
    uint8_t *bytecode_kinds;      /* likewise; see bytecodes.h */
    size_t line_count;
    struct line_start {
        uint16_t bci, line;
    } lines[];
};

struct methods {
    const struct vm *vm;
    struct epochs *epochs;
    struct map by_address;
    /* Optional. It is told the class of each method that is read. */
    void (*note_class)(void *context, uint64_t klass, const char *name);
    void *context;
};

/* Returns NULL if there is no method at the address. The result lasts until the next call. */
struct method *methods_find(struct methods *methods, uint64_t address);
/* Looks up the method of an interpreted frame, and returns the interned frame with its line. Returns 0 if
 * there is no such method, or the frame's slots do not agree with it. */
frame_id methods_find_interpreted(struct methods *methods, const struct interpreted_frame *frame,
                                  bool is_youngest, uint64_t bcp_register);
void methods_free(struct methods *methods);

/* Returns 0 if the method has no line numbers. */
uint16_t method_line(const struct method *method, int32_t bci);
