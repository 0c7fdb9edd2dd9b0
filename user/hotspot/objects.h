/* HotSpot's tables do not say where the fields of Java objects are, so each must be looked up in its class by
 * name. That takes many reads. This reads fields by name, and remembers each offset and each class's name. */
#pragma once

#include "base/map.h"
#include "hotspot/heap.h"

/* All zeros, with the heap set, is an empty one. Classes must not be unloaded while it is in use. */
struct objects {
    const struct heap *heap;
    struct map classes;
};

/* The JDK's own field of that name, whatever a subclass declares. Each gives 0 if the object has none. */
uint64_t objects_read_reference(struct objects *objects, uint64_t object, const char *field);
uint64_t objects_read_number(struct objects *objects, uint64_t object, const char *field, size_t size);
/* With dots. For a Class it is "java.lang.Class for" and that class. */
string_id objects_describe_class(struct objects *objects, uint64_t object);
void objects_free(struct objects *objects);
