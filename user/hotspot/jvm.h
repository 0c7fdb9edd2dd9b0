/* All that is known about one JVM. */
#pragma once

#include "hotspot/class_cache.h"
#include "hotspot/continuations.h"
#include "hotspot/methods.h"
#include "hotspot/stubs.h"
#include "hotspot/threads.h"

struct jvm {
    struct vm vm;
    struct flags flags;
    struct epochs epochs;
    struct methods methods;
    struct class_cache classes;
    struct code_cache code;
    struct stubs stubs;
    struct interpreter_slots slots;
    uint64_t call_stub_return;

    /* Known once the JVM has started */
    bool has_started;
    struct heap heap;
    struct continuations continuations;
    struct thread_kinds thread_kinds;
    uint32_t thread_name_field;
    uint32_t window_offset, window_size; /* the part of a JavaThread that walks read */
};

/* Returns NULL, and says why in `problem`, if this is no JVM that hotwalk understands, or not yet. */
struct jvm *jvm_attach(const struct arch *arch, struct memory *memory, struct natives *natives,
                       struct names *names, char problem[LAYOUT_PROBLEM_SIZE]);
/* Catches up with a JVM that is still starting. */
void jvm_follow_start(struct jvm *jvm);
/* The main class, module or jar, without its directory, for the caller to free; NULL if the JVM was not told.
 */
char *jvm_read_main(const struct jvm *jvm);
/* For these two, the walker that used it must be gone. The first drops all that holds the id of a name. */
void jvm_forget_names(struct jvm *jvm);
void jvm_free(struct jvm *jvm);
