/* Java methods by address. Names and lines are read at first sight, while the class is still loaded. */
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
};

/* Returns NULL if there is no method at the address. The result lasts until the next call. */
struct method *methods_find(struct methods *methods, uint64_t address);
/* The same, for an interpreted frame, which must agree with its method. Gives that frame. */
frame_id methods_find_interpreted(struct methods *methods, const struct interpreted_frame *frame,
                                  bool is_youngest, uint64_t bcp_register);
void methods_free(struct methods *methods);

/* Returns 0 if the method has no line numbers. */
uint16_t method_line(const struct method *method, int32_t bci);
/* Cuts from a class name the parts that differ from run to run. */
void method_stabilise_class_name(char *name);
