/* A thread dump lists the objects that each frame has locked. An interpreted frame keeps those in its own
 * slots, and a compiled one says where they are in its debug information. This reads both, and a contended
 * monitor's object and owner. */
#pragma once

#include "hotspot/jvm.h"

typedef VECTOR(uint64_t) object_list;

/* Each appends a frame's locked objects, the last locked first. */
void monitors_of_interpreted_frame(const struct jvm *jvm, const struct region *stack, uint64_t fp,
                                   object_list *objects);
/* `fp` is the value that the register has in this frame: compiled code may keep an object there. */
void monitors_of_scope(const struct heap *heap, const struct region *stack, const struct blob *nmethod,
                       uint32_t scope, uint64_t sp, uint64_t fp, object_list *objects);

uint64_t monitors_read_object(const struct heap *heap, uint64_t monitor);
/* A number that is the owner's JavaThread, an address in its stack or, from 24, its id. It may also be none
 * of those, until the owner next looks at the monitor. */
uint64_t monitors_read_owner(const struct heap *heap, uint64_t monitor);
