/* The walker needs symbols and unwind rules for native code, but must also be able to replay a snapshot
 * without the process or its files. So this interface is its only way to what a target's libraries say about
 * their code. libraries.h implements it for a live process. */
#pragma once

#include "arch/arch.h"

enum native_unwind { UNWIND_UNKNOWN, UNWIND_BY_RULE, UNWIND_ROOT };

/* The strings last until the next call. */
struct native_code {
    const char *library;
    const char *symbol;  /* NULL if there is none */
    uint64_t past_label; /* the distance from the symbol, if that has no size and so may have ended before */
    uint64_t function;   /* its address in the file */
    enum native_unwind unwind;
    struct rule_builder rule;
    bool precedes_root;   /* a thread's first frame follows closely, as it does in clone */
    bool is_from_jaotc;   /* the library holds Java methods, which that tool has compiled ahead of time */
    uint64_t known_since; /* before this time, another library may have been here */
};

struct natives {
    /* Fails if no library holds the address. A sample's `time` allows a look for libraries that were loaded
     * by then; 0 forbids it. */
    bool (*describe)(struct natives *natives, uint64_t address, uint64_t time, struct native_code *code);
    /* The address of a variable in libjvm.so, or 0. */
    uint64_t (*find_jvm_variable)(struct natives *natives, const char *name);
    /* Grows when a library is unloaded, which voids all earlier descriptions. */
    uint64_t generation;
};
