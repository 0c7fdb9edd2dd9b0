/* The same strings, functions and frames occur in a great many samples. Each is interned once and then
 * referred to by a 32-bit id, so that frames are cheap to store, hash and compare. A zeroed struct names is
 * empty. */
#pragma once

#include <stdbool.h>

#include "intern/pool.h"

typedef uint32_t string_id;
typedef uint32_t function_id;
typedef uint32_t frame_id;

enum function_flags {
    FUNCTION_NATIVE = 1,     /* a Java method without bytecode */
    FUNCTION_HIDDEN = 2,     /* from the JVM's own stack traces */
    FUNCTION_AS_WRITTEN = 4, /* in a file: its name is to be shown as it is */
};

struct function {
    string_id owner; /* a Java class, or the file name of a library */
    string_id name;  /* as the target has it: native names are still mangled */
    string_id signature;
    string_id source_file;
    uint32_t flags;
};

enum frame_kind {
    FRAME_INTERPRETED,
    FRAME_C1,
    FRAME_COMPILED,
    FRAME_INLINED,
    FRAME_STUB, /* code that the JVM generates and that is no Java method */
    FRAME_NATIVE,
    FRAME_KERNEL,
    FRAME_MARKER, /* a remark in brackets, such as [truncated] */
    FRAME_CLASS, /* of what is allocated, thrown or waited for. Its owner is the name as the JVM spells it. */
};

/* A frame from a collapsed file shows the line and the kind that it was written with, whatever the
 * options. */
enum frame_spelling { SPELLING_BY_OPTIONS, SPELLING_PLAIN, SPELLING_WITH_KIND };

/* Stands before an inferred frame's _[i], so that other tools still take the frame for an inlined one. */
#define INFERRED_SUFFIX "_[inferred]"

struct frame {
    function_id function;
    uint16_t line; /* 0: unknown */
    uint8_t kind;
    /* The bit fields fill their byte, because frames are compared as bytes. */
    uint8_t spelling : 7;
    uint8_t is_inferred : 1; /* the JVM has no record that this inlined method was running */
};

struct names {
    struct pool strings, functions, frames;
};

function_id names_function(struct names *names, const char *owner, const char *name, const char *signature);
function_id names_java_method(struct names *names, const char *class_name, const char *name,
                              const char *signature, const char *source_file, unsigned flags);
frame_id names_frame(struct names *names, function_id function, enum frame_kind kind, uint16_t line);
/* An inlined method that hotwalk has worked out from the machine code. */
frame_id names_inferred_frame(struct names *names, function_id function, uint16_t line);
/* A frame that is only a name. */
frame_id names_plain_frame(struct names *names, enum frame_kind kind, const char *name);
/* For a function that could not be named when its frames were made. It stays distinct from any other function
 * of the same name. */
void names_rename(struct names *names, function_id function, const char *name);
void names_free(struct names *names);

static inline const char *names_get_string(const struct names *names, string_id id)
{
    return pool_bytes(&names->strings, id);
}

static inline const struct function *names_get_function(const struct names *names, function_id id)
{
    return pool_bytes(&names->functions, id);
}

static inline const struct frame *names_get_frame(const struct names *names, frame_id id)
{
    return pool_bytes(&names->frames, id);
}

/* Whether two functions are the same but for their source file. */
static inline bool names_are_one_method(const struct names *names, function_id a, function_id b)
{
    return a && b &&
           memcmp(names_get_function(names, a), names_get_function(names, b),
                  offsetof(struct function, source_file)) == 0;
}

static inline bool frame_kind_is_java(enum frame_kind kind)
{
    return kind <= FRAME_INLINED;
}
