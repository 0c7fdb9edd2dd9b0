/* A virtual thread keeps its frozen frames in StackChunk objects on the heap, and runs on top of a
 * ContinuationEntry on its carrier's stack. To walk it, hotwalk needs offsets and methods that the VMStructs
 * tables do not all give. This module finds them in class metadata and by decoding the return barrier's code.
 * It uses no symbols, so it works on a stripped JVM too. */
#pragma once

#include "hotspot/code_cache.h"

/* A ContinuationEntry is the start of enterSpecial's frame. */
enum { ENTRY_PARENT_OFFSET = 0, ENTRY_CONTINUATION_OFFSET = 16 };

struct continuations {
    uint32_t thread_entry; /* the offset of JavaThread::_cont_entry; 0 if there are no virtual threads */
    uint32_t tail, chunk_parent, chunk_sp, chunk_bottom, chunk_words;
    uint64_t enter_special;      /* the Method */
    uint64_t enter_special_code; /* a pc in its wrapper, once that exists */
    function_id enter_special_function, enter_function, yield_function;
};

void continuations_locate(struct continuations *continuations, const struct code_cache *cache);
/* The native wrapper whose frame lies under every virtual thread, or NULL. */
struct blob *continuations_find_entry_code(struct continuations *continuations, struct code_cache *cache);
