/* One compiled frame can stand for several Java methods that are inlined into each other. HotSpot describes
 * them in the nmethod's debug information: a record (PcDesc) maps a pc to a scope (ScopeDesc), which has a
 * method, a bci and the scope of its caller. This module copies and decodes that information once for each
 * nmethod, and looks records up by their offset in the code. */
#pragma once

#include "hotspot/vm.h"

enum { NO_SCOPE = UINT32_MAX };

struct scope {
    uint32_t caller; /* an index of an earlier scope, or NO_SCOPE */
    uint32_t method; /* an index into `methods` */
    int32_t bci;
    uint32_t offset; /* in the data */
    uint32_t call;   /* a hash that is the same for all scopes of one inlined call, whatever their bci */
};

struct scopes {
    struct scope_record {
        uint32_t offset; /* from the start of the code */
        uint32_t scope;
    } * records;
    struct scope *scopes;
    uint64_t *methods;
    uint32_t record_count, scope_count;
    uint32_t data_size;
    uint32_t oop_map_count;  /* every safepoint has an oop map and a record */
    uint64_t data, oop_maps; /* in the target */
};

/* `header` is a copy of the nmethod at `address`. */
bool scopes_read(struct scopes *scopes, const struct vm *vm, struct cursor *header, uint64_t address);
/* Copies at most `size` bytes of the data, for vm_release. */
struct cursor scopes_copy_data(const struct scopes *scopes, const struct vm *vm, uint32_t offset,
                               size_t size);
void scopes_free(struct scopes *scopes);
/* The index of the first record at or after `offset`; record_count if there is none. */
uint32_t scopes_search(const struct scopes *scopes, uint32_t offset);

/* The scope that is recorded at exactly this offset, or NO_SCOPE. */
static inline uint32_t scopes_at(const struct scopes *scopes, uint32_t offset)
{
    uint32_t index = scopes_search(scopes, offset);
    return index < scopes->record_count && scopes->records[index].offset == offset
               ? scopes->records[index].scope
               : NO_SCOPE;
}
