/* HotSpot exports tables (gHotSpotVMStructs and others) that describe its own fields, types and constants for
 * the Serviceability Agent. With them, hotwalk needs no struct definitions for each JDK version. This module
 * copies the tables from the target and looks entries up by name. */
#pragma once

#include "native/natives.h"
#include "process/memory.h"

struct vm_field {
    uint64_t offset; /* the address, for a static field */
    uint8_t size;    /* 0: this JVM has no such field */
};

struct vmstructs;

/* Returns NULL if the tables are missing, not filled in yet, or unreadable. */
struct vmstructs *vmstructs_read(struct memory *memory, struct natives *natives);
void vmstructs_free(struct vmstructs *tables);

/* Looks in the type and its superclasses. */
struct vm_field vmstructs_field(struct vmstructs *tables, const char *type, const char *name);
bool vmstructs_type_size(struct vmstructs *tables, const char *type, uint64_t *size);
bool vmstructs_constant(struct vmstructs *tables, const char *name, uint64_t *value);
