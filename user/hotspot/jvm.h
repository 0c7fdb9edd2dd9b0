/* struct jvm holds all that hotwalk knows about one JVM: its layout, its flags, and the caches of its code,
 * methods and classes. Attaching only reads the target's memory. A JVM may be found while it is still
 * starting, so the parts that do not exist yet are filled in later by jvm_follow_start. */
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
/* Reads the parts of a starting JVM that have appeared since the last call. */
void jvm_follow_start(struct jvm *jvm);
/* The walker that used the JVM must be freed before either of these. jvm_forget_names drops everything that
 * holds the id of a name. */
void jvm_forget_names(struct jvm *jvm);
void jvm_free(struct jvm *jvm);
