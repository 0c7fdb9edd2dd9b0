/* Some -XX flags change what hotwalk reads, such as the format of references or the collector in use. This
 * module looks them up by name in the JVM's own flag table, and keeps the address of each and whether it is
 * set. */
#pragma once

#include "hotspot/vm.h"

enum flag {
    FLAG_COMPRESSED_OOPS,
    FLAG_COMPRESSED_CLASSES,
    FLAG_COMPACT_HEADERS,
    FLAG_ZGC,
    FLAG_GENERATIONAL_ZGC,
    FLAG_SHENANDOAH,
    FLAG_CMS,
    FLAG_DEBUG_NON_SAFEPOINTS,
    FLAG_FAST_TLAB_REFILL,
    FLAG_OBJECT_ALIGNMENT,
    FLAG_COUNT,
};

struct flags {
    uint64_t address[FLAG_COUNT]; /* 0: this JVM has no such flag */
    bool is_set[FLAG_COUNT];
};

void flags_read(const struct vm *vm, struct flags *flags);
