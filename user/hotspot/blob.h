/* HotSpot keeps all generated code in CodeBlobs: nmethods, the interpreter, adapters and stubs. To unwind and
 * name a pc, the walker needs its blob's kind, bounds and frame size, and for an nmethod the debug
 * information. This module copies those from the target and checks that they are plausible. It also keeps
 * enough of the header to notice when another blob has taken the same address. */
#pragma once

#include "hotspot/epochs.h"
#include "hotspot/scopes.h"

enum blob_kind {
    BLOB_NMETHOD,
    BLOB_NATIVE_WRAPPER,
    BLOB_INTERPRETER,
    BLOB_ADAPTERS,
    BLOB_DISPATCH, /* vtable and itable stubs */
    BLOB_CONTINUATION_STUBS,
    BLOB_DEOPTIMIZATION,
    BLOB_UPCALL,
    BLOB_DOWNCALL,
    BLOB_STUB,
};

/* What tells a blob from a later one at the same address. */
struct blob_identity {
    uint64_t name, size, method, compile_id;
};

struct blob {
    struct freshness freshness;
    enum lifetime lifetime;
    bool is_evicted; /* no longer in the cache; freed before the next walk */
    enum blob_kind kind;
    uint64_t start, end;
    uint64_t code_start, code_end;
    uint32_t frame_size; /* in bytes, with the return address; 0 if it varies */
    struct blob_identity identity;
    string_id name;
    struct site *sites; /* the unwinder's */

    /* Only for nmethods and native wrappers */
    enum frame_kind frame_kind;
    uint64_t frame_complete, constants, stubs, handlers, deopt_handlers[2];
    int32_t original_pc_offset;
    bool is_precise; /* has records between safepoints */
    struct scopes scopes;
    struct scopes safepoints;               /* see safepoints.h */
    uint8_t *code;                          /* copied on demand */
    uint64_t null_checks, null_checks_size; /* the implicit exception table, in the target */
    struct flow_graph *flow_graph;          /* one allocation, made on demand */
};

/* Returns NULL if there is no blob at the address. All nmethods have the same identity.name. Passing it,
 * rather than 0, saves a read. */
struct blob *blob_read(const struct vm *vm, uint64_t address, uint64_t nmethod_name);
bool blob_is_unchanged(const struct vm *vm, const struct blob *blob);
/* The bytes from code_start to code_end, or NULL. Only for blobs whose code is complete when they appear. */
const uint8_t *blob_code(const struct vm *vm, struct blob *blob);
void blob_free(struct blob *blob);

static inline bool blob_is_method(const struct blob *blob)
{
    return blob->kind <= BLOB_NATIVE_WRAPPER;
}

static inline bool blob_holds(const struct blob *blob, uint64_t pc)
{
    return pc >= blob->code_start && pc < blob->code_end;
}
